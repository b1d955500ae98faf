"""Surveys a file that has no profile yet: its sessions, events and likely layout."""

from collections.abc import Sequence
from dataclasses import replace

from rigline.inspection.counting import TRIAL_TICK, header_seconds, survey_events
from rigline.inspection.drafts import draft_profile
from rigline.inspection.findings import (
    Inspection,
    SamplesSummary,
    SessionSummary,
    Task,
)
from rigline.inspection.medpc import by_arrays, medpc_task
from rigline.inspection.program import read_program
from rigline.profiles import Profile
from rigline.profiles.file_layouts import TrackOptions
from rigline.readers import FileRecording, find_recordings, read_bytes
from rigline.readers.medpc.recording import MedPcRecording
from rigline.readers.sampled import SampledRecording
from rigline.readers.tracks.recording import Track


def inspect_bytes(data: bytes, source: str, program: str | None = None) -> Inspection:
    """Find what a file holds, and draft a profile for it.

    `program` is the text of the MED-PC program that wrote it, to take names from.
    """
    if (found := find_recordings(data, source)) is None and data.strip():
        from rigline.inspection.tables import table_advice

        if advice := table_advice(data, source):
            return Inspection(source=source, format="table", advice=advice)
    reader, recordings = found or read_bytes(data, source)
    if medpc := [recording for recording in recordings if isinstance(recording, MedPcRecording)]:
        notes = read_program(program or "", "the program")
        tasks = [medpc_task(sessions, notes) for sessions in by_arrays(medpc)]
    elif isinstance(recordings[0], SampledRecording):
        tasks = [_sampled_task(recordings, recordings[0])]
    else:
        tasks = [survey_events(recordings, Profile(tick=TRIAL_TICK))]
    has_subjects = all(each.header.subject for each in recordings if each.ending != "cut_off")
    first = recordings[0]
    is_open = medpc or first.start_if_day_first or first.header.start is None
    date = first.header.fields.get("start date", "") if is_open else ""
    return Inspection(
        source=source,
        format=reader.name,
        sessions=[_summary(recording) for recording in recordings],
        tasks=[
            replace(task, draft=draft_profile(task, first.header, has_subjects=has_subjects, date=date))
            for task in tasks
        ],
        advice=[
            "Save this as a profile, name its events, and check it with `rigline events FILE --profile P`."
        ],
    )


def _summary(recording: FileRecording) -> SessionSummary:
    header = recording.header
    return SessionSummary(
        subject=header.subject,
        program=header.program,
        rig=header.rig,
        start=header.start,
        duration=header_seconds(header),
        ending=recording.ending,
        fields=dict(header.fields),
        doubts=list(header.doubts),
    )


def _sampled_task(recordings: Sequence[FileRecording], first: SampledRecording) -> Task:
    count = len(first.sample_times)
    if not isinstance(first, Track):
        return replace(survey_events(recordings, Profile()), samples=SamplesSummary(count=count, points=[]))
    samples = SamplesSummary(
        count=count,
        points=first.points,
        centre=first.usual_point,
        in_frames=first.in_frames,
        in_pixels=first.length_unit != "cm",
    )
    options = TrackOptions(point=(first.usual_point or first.points[0])[:200] or None, fps=1)
    return replace(survey_events(recordings, Profile(track=options)), samples=samples)
