"""The steps that `bench_served` times at each size."""
