"""Prints the messages of a JetStream stream. Usage: read.py URL STREAM"""

import asyncio
import sys

import nats


async def main(url: str, stream: str) -> None:
    jetstream = (await nats.connect(url, allow_reconnect=False)).jetstream()
    for number in range((await jetstream.stream_info(stream)).state.messages):
        print((await jetstream.get_msg(stream, number + 1)).data)


asyncio.run(main(*sys.argv[1:]))
