"""What a raw client receives, as short words that a test can compare."""

from support.wire import Closed, ServerError


def word(event):
    """An insert is its id, and any other event its kind."""
    return event.row[0] if event.kind == "insert" else event.kind


def watch(client, last):
    """The events up to the word `last`, or up to a close, as one line."""
    words = []
    try:
        while last not in words[-1:]:
            words.append(word(client.event()))
    except Closed as closed:
        words.append("half FIN" if closed.partial else "FIN")
    except ConnectionResetError:
        words.append("RST")
    except ServerError as error:
        words += [f"{error.severity} {error.code}", watch(client, last)]
    return " ".join(words)


def slot_column(database, column, slot="s"):
    return database.value(f"select {column} from pg_replication_slots where slot_name = %s", slot)


def confirmed(database, slot="s"):
    return int(slot_column(database, "confirmed_flush_lsn - '0/0'", slot))
