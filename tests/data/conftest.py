import pytest


@pytest.fixture
def save(tmp_path):
    """Write text to a file, byte for byte, and return its path."""

    def write(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding) if isinstance(text, str) else text)
        return path

    return write
