#!/usr/bin/python3
"""POSTs each change: exactly once, if the receiver honours Idempotency-Key."""

import http.client
import os
import urllib.parse

from pgoutput import Change, Commit, Stream

url = urllib.parse.urlsplit(os.environ["WALFAULT_SINK"])
receiver = http.client.HTTPConnection(url.netloc, timeout=10)


def post(change: Change) -> None:
    key = "{}-{}".format(*change.position)
    headers = {"Content-Type": "application/json", "Idempotency-Key": key}
    receiver.request("POST", url.geturl().partition(url.netloc)[2], change.to_json(), headers)
    response = receiver.getresponse()
    response.read()
    if response.status // 100 != 2:
        raise ConnectionError(f"the receiver answered {response.status}")


stream = Stream()
for event in stream:
    if isinstance(event, Change):
        post(event)
    elif isinstance(event, Commit):
        stream.acknowledge(event)
