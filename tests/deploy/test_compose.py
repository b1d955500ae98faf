"""docker-compose.yml, with two replicas of each service, a gateway outside it, and TLS to both doors."""

import asyncio
import re
import ssl
import tomllib
from itertools import islice

import httpx
import pytest
import yaml
from aiokafka import AIOKafkaConsumer, TopicPartition

from rigline.bus import topics
from rigline.bus.contract import BusError, Message
from rigline.bus.kafka import KafkaBus
from rigline.bus.kafka.accounts import admit_gateways
from rigline.bus.kafka.link import Link
from rigline.bus.settings import KafkaSettings
from rigline.errors import RiglineError
from rigline.events.wire import encode, file_records
from rigline_services import SERVICES
from tests.deploy.containers import PROJECT, Stack, compose_config, copy_deployment
from tests.services.sources import PROFILE, medpc_file, medpc_session, trials
from tests.system.processes import Facility, Process, embedded, wait_until

FILES = {
    f"rat {rat}": medpc_file(
        *(
            medpc_session(f"R{rat}", trials(rat % 5, rat // 2, offset=rat + day / 10), day, box=rat)
            for day in (1, 2, 3)
        )
    )
    for rat in range(1, 9)
}


class BehindProxy(Facility):
    def __init__(self, stack):
        self.url, self.environment = f"https://{stack.server}:8443", stack.containers["storage"][0].variables
        self.trust = ssl.create_default_context(cafile=stack.folder / "secrets/ca.pem")
        token = {"Authorization": f"Bearer {self.environment['RIGLINE_ADMIN_TOKEN']}"}
        self.client = self.browser(headers=token)

    def browser(self, **options):
        return httpx.Client(base_url=self.url, verify=self.trust, trust_env=False, timeout=180, **options)

    def request(self, method, path, json=None, **params):
        response = self.client.request(method, f"/api/v1/{path}", json=json, params=params)
        assert response.is_success, response.text
        return response


@pytest.fixture(scope="module")
def stack(tmp_path_factory, rigline):
    copy_deployment(folder := tmp_path_factory.mktemp("facility"))
    with Stack(folder) as stack:
        rigline("secrets", stack.server, "--gateway", "room-1", "--gateway", "room-2", "--folder", folder)
        stack.up(RIGLINE_REPLICAS="2")
        yield stack


@pytest.fixture(scope="module")
def facility(stack):
    facility = BehindProxy(stack)
    with facility.client:
        yield facility


def account(stack, gateway, **changes):
    written = tomllib.loads((stack.folder / f"secrets/gateways/{gateway}.toml").read_text())["kafka"]
    return KafkaSettings(**written | {"ca_file": stack.folder / "secrets/ca.pem", "timeout": 30} | changes)


def results(facility):
    """Measures, classes and fits, without the ids and times that depend on the order of arrival."""
    columns = ("subject", "session", "status", "trials", "presses", "entries", "pavca_index")
    sessions = facility.when("measures/sessions", 24, paradigm="autoshaping")
    run, fit = (
        facility.job(path, paradigm="autoshaping")["id"] for path in ("classification/runs", "fitting/jobs")
    )
    return (
        sorted([row[name] for name in columns] for row in sessions),
        facility.items(f"classification/runs/{run}/tables/subjects"),
        facility.items(f"fitting/jobs/{fit}/tables/fits"),
    )


def test_the_file_has_no_default_password_and_only_two_doors(tmp_path, rigline):
    copy_deployment(tmp_path)
    assert "run rigline secrets" in compose_config(tmp_path).stderr
    rigline("secrets", "rigline.example.org", "--folder", tmp_path)
    services = yaml.safe_load(compose_config(tmp_path, "--profile", "monitoring").stdout)["services"]
    ports = {
        (name, port.get("host_ip"), port["published"])
        for name, s in services.items()
        for port in s.get("ports", ())
    }
    assert ports == {("proxy", None, "443"), ("kafka", None, "9094"), ("prometheus", "127.0.0.1", "9090")}
    assert all(re.search(r":v?\d+\.\d+", spec["image"]) for spec in services.values() if "build" not in spec)
    tested = re.search(
        r"kafka_2.13</artifactId>\s*<version>(.*)<", (PROJECT / "tests/servers/pom.xml").read_text()
    )
    assert services["kafka"]["image"] == f"apache/kafka:{tested[1]}"


def test_two_replicas_behind_the_proxy_give_the_results_of_one_process(stack, facility, rigline):
    gateway = Process("serve", "gateway", RIGLINE_KAFKA__CA_FILE=str(stack.folder / "secrets/ca.pem"))
    rig = f"[[gateway.rigs]]\ndriver = 'inbox'\nname = 'inbox'\nfolder = '{gateway.data / 'inbox'}'\n"
    (gateway.data / "rigline.toml").write_text(
        (stack.folder / "secrets/gateways/room-1.toml").read_text() + rig
    )
    facility.request("PUT", "storage/profiles/pavca", {"text": PROFILE})
    with gateway, facility.client.stream("GET", "/api/v1/reporting/stream", timeout=120) as stream:
        lines = stream.iter_lines()
        assert next(lines).startswith("retry")  # The proxy has not held these few bytes back.
        for name, content in FILES.items():
            (gateway.data / "inbox" / name).write_bytes(content)
        assert "event: measured" in islice(lines, 200)
        replicated = results(facility)
        wait_until(lambda: "\nrigline_gateway_spool_depth 0.0" in httpx.get(f"{gateway.url}/metrics").text)
        examined = rigline("doctor", "--data", gateway.data, **gateway.run_as).stdout
        assert "ok    broker" in examined
        assert "ok    name" in examined
        forged = next(file_records("room-1", "forged", b"from room-2's account"))
        asyncio.run(write(account(stack, "room-2"), topics.RECORDS, encode(forged)))
        assert "room-1, but is not signed" in facility.when("storage/set-aside", 1)[0]["reason"]

    with embedded() as alone:
        alone.request("PUT", "storage/profiles/pavca", {"text": PROFILE})
        for name, content in FILES.items():
            (alone.inbox / name).write_bytes(content)
        assert replicated == results(alone)
    assert {row[0]: row[4] for row in replicated[0]} == {f"R{rat}": rat % 5 for rat in range(1, 9)}


def test_one_address_serves_pages_sign_in_and_description_but_no_metrics(facility):
    with facility.browser() as browser:
        assert "<html" in browser.get("/").text
        assert browser.get("/metrics").status_code == 404
        assert browser.get("/api/v1/storage/me").status_code == 401
        assert "storage" in browser.get("/health").json()["parts"]
        assert all(name in browser.get(f"/health/{name}").json()["parts"] for name in SERVICES)
        paths = browser.get("/openapi.json").json()["paths"]
        assert {path.split("/")[3] for path in paths if path.startswith("/api/")} == set(SERVICES)

        token = {"token": facility.environment["RIGLINE_ADMIN_TOKEN"]}
        assert (
            browser.post("/sign-in", json=token, headers={"Origin": "https://other.test"}).status_code == 401
        )
        signed_in = browser.post("/sign-in", json=token, headers={"Origin": facility.url})
        assert "Secure" in signed_in.headers["set-cookie"]
        assert browser.get("/api/v1/storage/me").json()["role"] == "admin"


def test_revoking_a_token_ends_its_browser_and_stream_at_every_replica_of_every_service(facility):
    facility.request("PUT", "storage/users/leaver", {"role": "viewer"})
    issued = facility.request("POST", "storage/tokens", {"owner": "leaver"}).json()
    lists = (
        "storage/sessions",
        "measures/sessions",
        "classification/runs",
        "fitting/jobs",
        "reporting/reports",
    )
    with facility.browser(headers={"Origin": facility.url}) as browser:

        def statuses():
            return {browser.get(f"/api/v1/{path}").status_code for path in lists for _replica in range(2)}

        cookie = browser.post("/sign-in", json={"token": issued["token"]}).headers["set-cookie"]
        assert all(flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=strict"))
        assert browser.post("/api/v1/storage/tokens", json={}).status_code == 201
        assert statuses() == {200}
        with browser.stream("GET", "/api/v1/reporting/stream") as stream:
            facility.request("DELETE", f"storage/tokens/{issued['id']}")
            assert statuses() == {401}
            assert "event: end" in islice(stream.iter_lines(), 200)
    assert all(
        token["revoked_at"] for token in facility.items("storage/tokens") if token["owner"] == "leaver"
    )


def test_every_figure_that_an_alert_rule_reads_is_served(stack):
    def served():
        pages = (httpx.get(f"http://{stack.addresses[name][0]}:8000/metrics").text for name in SERVICES)
        return set(re.findall(r"^(?:# TYPE )?(rigline_\w+)", "\n".join(pages), re.M))

    assert set(re.findall(r"rigline_\w+", (PROJECT / "deploy/prometheus/alerts.yml").read_text())) <= served()


async def read(settings, topic):
    bus = KafkaBus(settings)
    try:
        async with bus.subscribe(topic, None) as subscription:
            return await subscription.lag()
    finally:
        await bus.close()


async def write(settings, topic, message=b""):
    bus = KafkaBus(settings)
    try:
        await bus.publish(topic, [Message("", message)])
    finally:
        await bus.close()


async def fetch(settings, topic):
    """As any Kafka client would, without our bus's own checks."""
    link = Link(settings)

    async def first_message():
        consumer = link.create(AIOKafkaConsumer, enable_auto_commit=False)
        await consumer.start()
        consumer.assign([partition := TopicPartition(topic, 0)])
        consumer.seek(partition, 0)
        return await consumer.getone()

    try:
        return await link.run(first_message(), 60)
    finally:
        await link.close()


async def test_a_gateway_s_account_cannot_read_the_facility_s_data(stack):
    settings = account(stack, "room-2")
    assert await read(settings, topics.control("room-2")) == 0
    with pytest.raises(BusError, match="TopicAuthorizationFailed"):
        await fetch(settings, topics.RECORDS)
    for topic in (topics.TRIALS, topics.CHANGES, topics.control("room-1")):
        with pytest.raises(BusError, match="TopicAuthorizationFailed"):
            await read(settings, topic)
    for topic in (topics.TRIALS, topics.control("room-1"), topics.control("room-2")):
        with pytest.raises(BusError, match="TopicAuthorizationFailed"):
            await write(settings, topic)


async def test_a_second_facility_on_the_broker_leaves_the_first_s_gateways_alone(stack):
    second = KafkaSettings(
        servers=f"{stack.addresses['kafka'][0]}:9092",
        prefix="second.",
        sasl_mechanism="PLAIN",
        username="rigline",
        password=stack.containers["storage"][0].variables["RIGLINE_KAFKA__PASSWORD"],
        timeout=30,
    )
    await admit_gateways(second, {"annex": "a password"})
    with pytest.raises(RiglineError, match="Another facility on this broker has the account gateway-room-1"):
        await admit_gateways(second, {"room-1": "another password"})
    await read(account(stack, "room-1"), topics.control("room-1"))  # Raises if it is locked out.


async def test_the_listener_wants_a_password_and_a_removed_gateway_loses_its_own(stack):
    own, settings = topics.control("room-2"), account(stack, "room-2")
    for changes in ({"password": "a guess"}, {"username": None, "password": None}, {"ca_file": None}):
        with pytest.raises(BusError):
            await read(account(stack, "room-2", **changes), own)
    (stack.folder / "secrets/gateways/room-2.toml").unlink()
    stack.start(stack.containers["migrate"][0])
    with pytest.raises(BusError):
        await read(settings, own)
    await read(account(stack, "room-1"), topics.control("room-1"))


def test_the_proxy_balances_and_outlives_a_replica(stack, facility):
    first, second = stack.containers["measures"]
    first.kill()
    assert all(facility.client.get("/health/measures").is_success for _ in range(4))
    first.start()
    second.kill()
    assert all(facility.client.get("/health/measures").is_success for _ in range(4))
