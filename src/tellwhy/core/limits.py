"""Limits that hold for every format. Each reader states its own beside its code."""

MEGABYTE = 1 << 20

FILE_BYTES = 256 * MEGABYTE
"""The largest file that is held in memory. Mailboxes, captures and logs are streamed instead."""

PROGRAM_BYTES = 1024 * MEGABYTE
"""The same for a program on disk. Installers are large, and malware is padded to be passed over."""

NESTING = 12
"""Containers within containers: a zip in a forwarded mail is two deep."""

PARTS = 20_000
"""Attachments and archive members in one item, at all depths together."""

UNPACKED_BYTES = 400 * MEGABYTE
"""The size of those parts together."""

WORKER_SECONDS = 60
"""How long native parsers may work on the parts of one item together."""

GZIP_RATIO = 250
"""How far a gzip stream may expand once it has passed UNPACKED_BYTES."""

TOO_DEEP = f"nested deeper than the limit of {NESTING} levels"
TOO_MANY_PARTS = f"past the limit of {PARTS:,} parts in one item"
