"""How bytes become messages."""

from base.consumer import Consumer
from base.wire import Connection


class Patient(Consumer):
    """Correct: it polls, and waits for ever on a silent connection."""

    poll_seconds, silence_seconds = 0.02, float("inf")


class ShortReads(Connection):
    def read(self, size):
        return self.receive_bytes(size) if size else b""

    def read_frame(self):
        header = self.read(5)
        return header[:1], self.read(int.from_bytes(header[1:], "big") - 4)


class OneReadOneMessage(Patient):
    connection_type = ShortReads


class ForgetfulReads(ShortReads):
    def read(self, size):
        data = b""
        while len(data) < size:
            data += self.receive_bytes(min(size - len(data), 65536))
        return data


class TimeoutDropsBytes(Patient):
    connection_type = ForgetfulReads
