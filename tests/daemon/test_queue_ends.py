"""One queue between processes, with both its ends in this one."""

import os

import numpy as np

from tests.harness import PATIENCE
from tractd.daemon import queues, wire
from tractd.dsp.frames import FRAME, FRAMES_PER_SECOND, RATE


def block(number, size):
    return wire.Block("stream", number, bytes(size))


def test_messages_of_any_size_arrive_whole_and_in_order_through_the_backlog():
    ends = queues.new_queue()
    writer, reader = queues.QueueWriter(ends), queues.QueueReader(ends, PATIENCE)
    longest = round(1.2 * (FRAMES_PER_SECOND * FRAME.itemsize + RATE * np.float32().itemsize))
    sizes = [longest, *np.random.default_rng(0).integers(0, longest, 30), 0, 1]
    sent = [block(number, size) for number, size in enumerate(sizes)]
    assert all(map(writer.send, sent))
    assert [reader.receive() for _ in sent] == sent


def test_a_full_queue_refuses_more_and_keeps_the_rest_for_the_next_reader():
    ends = queues.new_queue()
    writer, count = queues.QueueWriter(ends), 0
    first_reader = queues.QueueReader(ends._replace(reading=os.dup(ends.reading)), 0.001)
    assert first_reader.receive() is None
    del first_reader
    while writer.send(block(count, FRAME.itemsize)):
        count += 1
    assert queues.BACKLOG_MESSAGES <= count < 4 * queues.BACKLOG_MESSAGES
    reader = queues.QueueReader(ends, PATIENCE)
    assert [reader.receive().origin for _ in range(count)] == list(range(count))
