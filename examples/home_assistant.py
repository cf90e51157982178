"""The last confirmed speaker as a Home Assistant sensor, over MQTT. Needs `pip install paho-mqtt`.

Only finished turns count, since a guess made during a turn may be withdrawn at its end.

Usage: python home_assistant.py [HOST [PORT]], with MQTT_USERNAME and MQTT_PASSWORD set if the broker wants them.
"""

import json
import os
import sys
from datetime import UTC, datetime

import paho.mqtt.client as mqtt

from tractd.client import Client, Detached, Status, Turn

STATE, ATTRIBUTES, AVAILABILITY = (f"tractd/speaker/{part}" for part in ("state", "attributes", "availability"))
DISCOVERY = {
    "name": "Speaker",
    "unique_id": "tractd_speaker",
    "state_topic": STATE,
    "json_attributes_topic": ATTRIBUTES,
    "availability_topic": AVAILABILITY,
    "device": {"identifiers": ["tractd"], "name": "tractd"},
}
current = {"homeassistant/sensor/tractd/speaker/config": json.dumps(DISCOVERY), AVAILABILITY: "offline"}


def update(topic: str, value: str) -> None:
    if current.get(topic) != value:
        current[topic] = value
        broker.publish(topic, value, retain=True)


def announce(*_: object) -> None:
    """On every connection, since the broker may have lost what it retained."""
    for topic, value in list(current.items()):
        broker.publish(topic, value, retain=True)


broker = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
broker.username_pw_set(os.environ.get("MQTT_USERNAME"), os.environ.get("MQTT_PASSWORD"))
broker.will_set(AVAILABILITY, "offline", retain=True)
broker.on_connect = announce
broker.connect_async(sys.argv[1] if sys.argv[1:] else "localhost", int(sys.argv[2]) if sys.argv[2:] else 1883)
broker.loop_start()

confirmed = {}
for event in Client("turn", "status"):
    match event:
        case Turn(name=str(name), confidence=confidence, time=time):
            confirmed = {"name": name, "confidence": confidence, "time": datetime.fromtimestamp(time, UTC).isoformat()}
            update(ATTRIBUTES, json.dumps(confirmed | {"unnamed_since": False}))  # first, for automations on the state
            update(STATE, name)
        case Turn():
            update(ATTRIBUTES, json.dumps(confirmed | {"unnamed_since": True}))
        case Status(input=state):
            update(AVAILABILITY, "online" if state in ("listening", "silent") else "offline")
        case Detached():
            update(AVAILABILITY, "offline")
