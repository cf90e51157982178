"""The proxy, between the wyoming library's own client and a mock recogniser."""

import asyncio
import contextlib
import signal
import subprocess
import threading

import numpy as np
import pytest
import soxr
from wyoming.client import AsyncClient
from wyoming.event import Event

from tests.bridges.wyoming_peers import INFO, TEXT, answers, ask, command, recogniser, transcript
from tests.harness import PATIENCE, RATE, TRACTD, line
from tractd import system
from tractd.bridges.wyoming import command as command_module
from tractd.bridges.wyoming import connection, proxy
from tractd.bridges.wyoming.addresses import Address
from tractd.bridges.wyoming.identification import Identity
from tractd.bridges.wyoming.transcripts import Labelling
from tractd.config.settings import load_settings
from tractd.errors import TractdError
from tractd.profiles.commit import commit
from tractd.profiles.store_requests import Forget, Rename

LINDA, JOHN, STRANGER = (line(number)[: 3 * RATE] for number in (0, 1, 2))


@pytest.fixture
def uris(home):
    """The proxy's and the recogniser's."""
    return f"unix://{home.path}/proxy", f"unix://{home.path}/asr"


@pytest.fixture
def run(uris, monkeypatch):
    """Runs a scenario, which is given the proxy's address, against a proxy in this process."""
    monkeypatch.setattr(command_module, "VERDICT_SECONDS", PATIENCE)

    def run_(scenario, text=TEXT, asr=True, **labelling):
        async def main():
            served = proxy.Proxy(load_settings(), Labelling(**labelling), Address.parse(uris[1]))
            async with contextlib.AsyncExitStack() as stack:
                await stack.enter_async_context(Address.parse(uris[0]).listening(served.serve))
                run_.received = asr and await stack.enter_async_context(recogniser(uris[1], text))
                return await scenario(uris[0])

        return asyncio.run(main())

    return run_


def types(events):
    return [event.type for event in events]


def test_every_event_passes_unchanged_and_the_transcript_gains_its_speaker(run):
    sent = [Event("describe"), Event("from-a-later-version", {"a": None}, b"\0\1"), *command(LINDA)]
    info, _, chunk, final, _ = events = run(lambda uri: ask(uri, sent))
    assert run.received == sent
    assert types(events) == ["info", "transcript-start", "transcript-chunk", "transcript", "transcript-stop"]
    assert (info, chunk.data) == (INFO, {"text": " Turn"})
    assert 0.5 <= final.data["context"].pop("confidence") <= 1
    assert final.data == {"text": TEXT, "words": [], "context": {"theirs": 1, "speaker": "Linda"}}


def test_several_satellites_at_once_in_any_format(run):
    stereo = np.outer(soxr.resample(JOHN, RATE, 44100), [1, -1])

    async def scenario(uri):
        return await asyncio.gather(
            *(transcript(uri, samples) for samples in (LINDA, STRANGER, JOHN, np.zeros(RATE))),
            transcript(uri, stereo, rate=44100, chunk_bytes=1001),
        )

    tags = [found["text"].removesuffix(TEXT) for found in run(scenario, tag=True)]
    assert tags == ["[Linda]", "", "[John]", "", "[John]"]


def test_commands_sent_back_to_back_keep_their_own_speakers(run):
    events = run(lambda uri: ask(uri, [*command(LINDA), *command(STRANGER), *command(JOHN)], count=3))
    names = [event.data["context"]["speaker"] for event in events if event.type == "transcript"]
    assert names == ["Linda", None, "John"]


def test_a_transcript_before_the_audio_stops_is_of_the_audio_so_far(run):
    async def scenario(uri):
        async with AsyncClient.from_uri(uri) as client:
            for events in ([*command(LINDA)[:-1], Event("answer-now")], command(JOHN)[2:]):
                for event in events:
                    await client.write_event(event)
                names.append((await answers(client))[-2].data["context"]["speaker"])

    names = []
    run(scenario)
    assert names == ["Linda", "John"]


def test_only_known_lets_no_word_of_a_stranger_through(run):
    async def scenario(uri):
        return await ask(uri, command(STRANGER)), await ask(uri, command(JOHN))

    blanked, passed = run(scenario, only_known=True)
    assert types(blanked) == ["transcript-start", "transcript", "transcript-stop"]
    assert "Turn" not in str(blanked)
    assert [event.data.get("text") for event in passed] == [None, " Turn", TEXT, None]


@pytest.mark.parametrize(
    ("text", "speaker", "tagged"),
    [
        (" [linda] Open the door.", None, " (linda) Open the door."),
        ("[Linda] Open the door.", "John", "[John] (Linda) Open the door."),
        (" [Music]", None, " [Music]"),
        (" ", "John", " "),
    ],
)
def test_only_the_proxy_makes_tags_and_silence_gets_none(text, speaker, tagged):
    event = Event("transcript", {"text": text, "context": {"speaker": "Linda"}})
    labelled = Labelling(tag=True).label(event, Identity(speaker, 0.9), ["Linda", "John", "C++ ("])
    assert labelled.data == {"text": tagged, "context": {"speaker": speaker, "confidence": 0.9}}


def test_it_follows_the_store_even_within_a_command(run):
    async def name_after(uri, samples, change):
        *audio, stop = command(samples)
        async with AsyncClient.from_uri(uri) as client:
            for event in audio:
                await client.write_event(event)
            await asyncio.sleep(2 * command_module.BATCH_SECONDS)
            commit(load_settings(), change)
            await client.write_event(stop)
            return (await answers(client, "transcript"))[-1].data["context"]["speaker"]

    async def scenario(uri):
        assert await name_after(uri, LINDA, Rename("Linda", "Lin")) == "Lin"
        assert await name_after(uri, JOHN, Forget("John")) is None
        assert [(await transcript(uri, each))["context"]["speaker"] for each in (LINDA, JOHN)] == ["Lin", None]

    run(scenario)


@pytest.mark.parametrize("only_known", [False, True])
@pytest.mark.parametrize("fault", ["store", "format", "crash", "slow"])
def test_when_identification_fails_the_transcript_arrives_unless_only_known(run, home, monkeypatch, fault, only_known):
    events = command(LINDA, rate=1000 if fault == "format" else RATE)
    answered = threading.Event()
    if fault == "store":
        home.store.write_bytes(b"damaged" * 1000)
    elif fault == "crash":
        monkeypatch.setattr(command_module.CommandStream, "finish", lambda _: 1 / 0)
    elif fault == "slow":
        monkeypatch.setattr(command_module, "VERDICT_SECONDS", 0.05)
        monkeypatch.setattr(command_module.CommandStream, "finish", lambda _: answered.wait())

    async def scenario(uri):
        try:
            return (await ask(uri, events, last="transcript"))[-1].data
        finally:
            answered.set()

    final = run(scenario, tag=True, only_known=only_known)
    assert (final["text"], final["context"]["speaker"]) == ("" if only_known else TEXT, None)


def test_a_recogniser_that_is_down_or_dies_is_an_error_and_the_proxy_recovers(run, uris):
    async def scenario(uri):
        [down] = await ask(uri, command(np.tile(LINDA, 10)))
        async with recogniser(uris[1], text=None):
            *_, died = await ask(uri, command(LINDA))
        assert [(event.type, event.data["code"]) for event in (down, died)] == [("error", "asr-unavailable")] * 2
        async with recogniser(uris[1]):
            assert (await transcript(uri, LINDA))["context"]["speaker"] == "Linda"

    run(scenario, asr=False)


@pytest.mark.parametrize(
    ("module", "limit", "value", "code"),
    [
        (connection, "MOST_AUDIO_SECONDS", 2, "too-long"),
        (connection, "MOST_BYTES", 50_000, "too-long"),
        (connection, "QUIET_SECONDS", 0.1, "timeout"),
        (connection, "LONGEST_SECONDS", 0.1, "timeout"),
        (proxy, "MOST_CONNECTIONS", 0, "busy"),
    ],
)
def test_a_connection_past_a_limit_ends_in_an_error(run, monkeypatch, module, limit, value, code):
    monkeypatch.setattr(module, limit, value)
    last = run(lambda uri: ask(uri, command(LINDA)[:-1]))[-1]
    assert (last.type, last.data["code"]) == ("error", code)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        (b'{"type": "describe"}\n', b'"info"'),
        (b"hello\n", b"bad-event"),
        (b"[]\n", b"bad-event"),
        (b'{"type": "audio-chunk", "data": 7}\n', b"bad-event"),
        (b'{"type": "audio-chunk", "payload_length": 9}\nshort', b"bad-event"),
        (b'{"type": "audio-chunk", "payload_length": 9999999999}\n', b"too-long"),
        (b"x" * 100_000, b"bad-event"),
    ],
    ids=["describe", "text", "list", "data", "cut", "huge", "endless line"],
)
def test_a_client_that_writes_and_closes_its_side_gets_an_answer(run, sent, expected):
    async def scenario(uri):
        reader, writer = await Address.parse(uri).connect()
        with contextlib.closing(writer):
            writer.write(sent)
            writer.write_eof()
            return await asyncio.wait_for(reader.read(), PATIENCE)

    assert expected in run(scenario)


def test_bad_addresses_are_refused_and_no_file_is_replaced(tmp_path):
    for uri in ("localhost:10300", "tcp://localhost", "tcp://:10300", "tcp://host:99999", "unix://relative"):
        with pytest.raises(TractdError, match="no Wyoming address"):
            Address.parse(uri)
    assert str(Address.parse("tcp://[::1]:10300")) == "tcp://[::1]:10300"
    (tmp_path / "thesis").write_text("three years")
    with pytest.raises(TractdError, match="cannot listen"):
        asyncio.run(Address(path=tmp_path / "thesis").listening(None).__aenter__())
    assert (tmp_path / "thesis").read_text() == "three years"


def test_enrolling_from_the_next_commands_through_the_running_proxy(home, uris):
    commit(load_settings(), Forget("John"))
    uri, asr = uris
    options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    served = home.spawn([*TRACTD, "wyoming", "--uri", uri, "--asr", asr, "--tag", "--only-known"], **options)
    assert "listening" in next(text for text in served.stderr if "compiling" not in text)

    async def scenario():
        async with recogniser(asr):
            assert (await transcript(uri, JOHN))["text"] == ""
            enrolling = home.spawn([*TRACTD, "wyoming", "enroll", "John"], **options)
            assert "Listening" in enrolling.stderr.readline()
            assert system.is_listening(home.store.with_name("enrolling"))
            for samples in (LINDA, *np.array_split(line(4), 2), line(1)[3 * RATE :], line(4)):
                await transcript(uri, samples)
            assert enrolling.wait(PATIENCE) == 0
            assert "sounds like Linda" in enrolling.stderr.read()
            assert (await transcript(uri, JOHN))["text"] == f"[John]{TEXT}"

    asyncio.run(scenario())
    served.send_signal(signal.SIGTERM)
    assert served.wait(PATIENCE) == 0
    assert served.stderr.read() == ""
    assert [path.name for path in home.store.parent.iterdir()] == ["profiles.sqlite"]
