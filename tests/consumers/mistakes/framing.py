"""How bytes become messages."""

from base.consumer import Consumer, log
from base.decoder import Decoder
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
    """It skips what it cannot parse. If it exited instead, it would lose nothing."""

    connection_type = ShortReads

    class decoder_type(Decoder):
        def decode(self, body):
            try:
                return list(super().decode(body))
            except (LookupError, ValueError) as error:
                log(error)
                return []


class ForgetfulReads(ShortReads):
    def read(self, size):
        data = b""
        while len(data) < size:
            data += self.receive_bytes(min(size - len(data), 65536))
        return data


class TimeoutDropsBytes(Patient):
    connection_type = ForgetfulReads
