"""Print the formants from a running daemon, with nothing but pyzmq."""

import json
import subprocess

import zmq

status = subprocess.run(["tractd", "status", "--json"], capture_output=True).stdout
socket = zmq.Context().socket(zmq.SUB)
socket.connect(json.loads(status)["endpoint"])
socket.subscribe("features")
while True:
    frame = json.loads(socket.recv_multipart()[1])
    if frame["formants"]:
        print(frame["t"], *frame["formants"], flush=True)
