import contextlib
import socket

import msgspec
import pytest
import zmq

from tests.harness import PATIENCE, wait_until
from tractd.daemon.shared_state import SharedState
from tractd.daemon.supervisor.forwarder import Forwarder
from tractd.protocol.messages import Turn, json_line


@pytest.fixture
def forwarding(box):
    """The forwarder, the state that it shares, and a function that makes a subscriber."""
    context, shared = zmq.Context(), SharedState()
    public = context.socket(zmq.XPUB)
    public.sndhwm = 0
    public.bind("inproc://public")
    with contextlib.ExitStack() as stack:
        stack.callback(context.destroy, 0)

        def subscribe(prefix):
            subscriber = stack.enter_context(context.socket(zmq.SUB))
            subscriber.rcvhwm, subscriber.rcvtimeo = 0, 1000 * PATIENCE
            subscriber.connect("inproc://public")
            subscriber.subscribe(prefix)
            return subscriber

        yield stack.enter_context(contextlib.closing(Forwarder(box.path / "outbox", public, shared))), shared, subscribe


def test_a_topic_is_wanted_while_anyone_subscribes_to_a_prefix_of_it(forwarding):
    _, shared, subscribe = forwarding

    def wanted(features, articulation):
        wait_until(lambda: (shared.features_wanted, shared.articulation_wanted) == (features, articulation))

    subscribe("turn"), subscribe("features and more")
    first, second = subscribe("art"), subscribe("art")
    wanted(False, True)
    first.close()
    everything = subscribe("")
    wanted(True, True)
    everything.close()
    wanted(False, True)
    second.close()
    wanted(False, False)


def test_other_messages_and_subscriptions_do_not_depend_on_a_mapper_that_stops(box, forwarding):
    forwarder, shared, subscribe = forwarding
    subscriber = subscribe("")
    wait_until(lambda: shared.features_wanted)
    turn = Turn(1, "stream", 0, 1, None, 0.5)
    with socket.socket(socket.AF_UNIX) as mapper:
        mapper.connect(str(box.path / "outbox"))
        mapper.sendall(b'{"topic":"articulation"}\n')
        assert subscriber.recv_multipart()[0] == b"articulation"
        forwarder.send(json_line(turn))
        assert subscriber.recv_multipart() == [b"turn", msgspec.json.encode(turn)]
        mapper.sendall(b'{"topic":"articulation"}\n')
        subscriber.close()
        wait_until(lambda: not shared.features_wanted)


def test_all_whole_lines_go_out_before_it_closes_and_a_killed_workers_half_line_does_not(box, forwarding):
    forwarder, shared, subscribe = forwarding
    subscriber = subscribe("")
    wait_until(lambda: shared.features_wanted)
    turns = [Turn(1, 'a "file"\nof mine', number, number + 1, None, 0.5) for number in range(3000)]
    with socket.socket(socket.AF_UNIX) as worker:
        worker.connect(str(box.path / "outbox"))
        worker.sendall(msgspec.json.Encoder().encode_lines(turns) + b'{"topic":"tu')
    forwarder.close()
    for turn in turns:
        assert subscriber.recv_multipart() == [b"turn", msgspec.json.encode(turn)]
    assert not subscriber.poll(0)
