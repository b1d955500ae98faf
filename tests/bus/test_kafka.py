"""What can go wrong with a real broker."""

import asyncio
import subprocess
import sys

import pytest
from aiokafka.partitioner import DefaultPartitioner
from pydantic import ValidationError

from rigline.bus.contract import BusError
from rigline.bus.kafka import KafkaBus, KafkaSettings
from rigline.bus.kafka.bus import partition_of
from rigline.bus.topics import CHANGES, RECORDS
from tests.bus.messages import numbered, publish_until_accepted, receive
from tests.servers import free_port

MEMBER = """
import asyncio, sys
from rigline.bus.kafka import KafkaBus, KafkaSettings

async def main():
    bus = KafkaBus(KafkaSettings(servers=sys.argv[1], prefix=sys.argv[2]))
    async with bus.subscribe("rigline.records", "storage") as subscription:
        print(int((await subscription.poll(90, limit=1))[0]))
        await subscription.commit()
        await subscription.poll(90)
        print("holding", flush=True)
        await asyncio.sleep(90)

asyncio.run(main())
"""


@pytest.mark.parametrize("count", [1, 3, 6])
def test_a_key_goes_to_the_partition_that_other_clients_choose(count):
    partitions, keys = list(range(count)), [str(number**5).encode() for number in range(200)]
    usual = [DefaultPartitioner()(key, partitions, partitions) for key in keys]
    assert [partition_of(key, partitions, partitions) for key in keys] == usual


async def test_a_killed_members_messages_go_to_the_next(kafka_settings):
    bus = KafkaBus(kafka_settings)
    await bus.publish(RECORDS, numbered(range(50)))
    member = await asyncio.create_subprocess_exec(
        sys.executable, "-c", MEMBER, kafka_settings.servers, kafka_settings.prefix, stdout=subprocess.PIPE
    )
    committed = int(await member.stdout.readline())
    await member.stdout.readline()
    member.kill()
    await member.communicate()
    async with bus.subscribe(RECORDS, "storage") as subscription:
        assert sorted([committed, *await receive(subscription, 49)]) == list(range(50))
    await bus.close()


async def test_the_bus_outlasts_a_late_silent_restarted_and_wiped_broker(own_kafka):
    """One story, because each start of a broker takes seconds."""
    settings = KafkaSettings(servers=own_kafka.address, timeout=2)
    bus, other = KafkaBus(settings), KafkaBus(settings)

    async def check_delivery(numbers, earlier=()):
        await publish_until_accepted(bus, RECORDS, numbered(numbers))
        await publish_until_accepted(bus, CHANGES, numbered(numbers[:1]))
        for subscription, missing in ((member, {*numbers, *earlier}), (follower, {numbers[0]})):
            while missing:
                missing -= set(await receive(subscription, 1))

    async with bus.subscribe(RECORDS, "storage") as member, bus.subscribe(CHANGES, None) as follower:
        with pytest.raises(BusError, match=own_kafka.address):
            await bus.publish(RECORDS, numbered([0]))
        with pytest.raises(BusError, match=own_kafka.address):
            await member.lag()
        assert await member.poll(0.01) == []

        with own_kafka:
            await check_delivery(range(100))
            await publish_until_accepted(other, "other", numbered([0]))
            async with other.subscribe("other", "group") as bystander:
                await receive(bystander, 1)
                with own_kafka.paused():
                    async with asyncio.timeout(30):
                        with pytest.raises(BusError, match="no answer"):
                            await bus.publish("other", numbered(range(3), size=800_000))
                        await other.close()
            await check_delivery(range(100, 200))

            await asyncio.to_thread(own_kafka.stop)
            await asyncio.to_thread(own_kafka.start)
            await check_delivery(range(200, 300))

            # The member now holds offsets that it has not committed, and the new log grows past them.
            own_kafka.wipe()
            await asyncio.to_thread(own_kafka.start)
            await publish_until_accepted(bus, RECORDS, numbered(range(1000, 2000)))
            await member.commit()
            await check_delivery(range(2000, 2001), earlier=range(1000, 2000))
    await bus.close()


async def test_tls_and_a_password(own_kafka, tmp_path):
    store, certificate = own_kafka.folder / "broker.p12", tmp_path / "broker.pem"
    keytool = ["keytool", "-keystore", store, "-storepass", "test-store", "-alias", "broker"]
    own_kafka.run(*keytool, "-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "SAN=IP:127.0.0.1")
    own_kafka.run(*keytool, "-exportcert", "-rfc", "-file", certificate)
    address = f"127.0.0.1:{free_port()}"
    own_kafka.properties["listeners"] += f",SASL_SSL://{address}"
    own_kafka.properties |= {
        "ssl.keystore.location": store,
        "ssl.keystore.password": "test-store",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            'org.apache.kafka.common.security.plain.PlainLoginModule required user_rig="right";'
        ),
    }

    async def publish(password, ca_file):
        security = {"username": "rig", "password": password, "sasl_mechanism": "PLAIN", "ca_file": ca_file}
        bus = KafkaBus(KafkaSettings(servers=address, tls=True, timeout=30, **security))
        try:
            async with bus.subscribe(CHANGES, None) as subscription:
                await bus.publish(CHANGES, numbered([7]))
                return await receive(subscription, 1)
        finally:
            await bus.close()

    with own_kafka:
        assert await publish("right", certificate) == [7]
        for password, ca_file in (("wrong", certificate), ("right", None)):
            with pytest.raises(BusError):
                await publish(password, ca_file)


@pytest.mark.parametrize(
    "settings",
    [{"servers": "kafka"}, {"servers": "http://kafka:9092"}, {"password": "hush"}, {"ca_file": "ca.pem"}],
)
def test_settings_that_cannot_work_are_refused_without_showing_the_password(settings):
    with pytest.raises(ValidationError) as refusal:
        KafkaSettings(**{"servers": "a:9092, b:9092"} | settings)
    assert "hush" not in str(refusal.value)
