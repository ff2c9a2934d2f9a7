"""Turns bytes into text, in whatever encoding they were saved."""


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace")


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)
    return found["encoding"] or "utf-8"
