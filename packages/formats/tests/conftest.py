import itertools
import json
import os

import pytest

import troth


@pytest.fixture
def open_store(tmp_path):
    handles = []

    def open_store(name="store", *, config=None, **options):
        base = {"defaults": ["formats"], "embedder": {"use": "none"}}
        handles.append(troth.open(tmp_path / name, config=base | (config or {}), subtree=True, **options))
        return handles[-1]

    yield open_store
    for handle in handles:
        handle.close()


@pytest.fixture
def mem(open_store):
    return open_store()


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or JSON in a folder of inputs, each file later than the last."""
    clock = itertools.count(1_700_000_000, 10)

    def write(name, content, *, saved=None):
        if not isinstance(content, str | bytes):
            content = (
                "\n".join(map(json.dumps, content))
                if name.endswith(".jsonl")
                else json.dumps(content, indent=1)
            )
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (saved or next(clock),) * 2)
        return path

    return write


@pytest.fixture
def texts():
    return lambda mem, **asked: [memory.text for memory in mem.list(**asked)]


@pytest.fixture
def ingest_twice():
    """Import cleanly, and show that doing so again changes nothing."""

    def ingest_twice(mem, path, **options):
        report, events = mem.ingest(path, **options), mem.audit()
        assert report.unreadable == ()
        again = mem.ingest(path, **options)
        assert (again.stored, again.retracted, again.duplicate) == (
            0,
            0,
            report.stored + report.duplicate + report.held,
        )
        assert mem.audit() == events
        return report

    return ingest_twice


@pytest.fixture(scope="session")
def pdf():
    """A PDF of pages, each a list of lines, where an empty line is a gap."""

    def pdf(*pages):
        kids = " ".join(f"{4 + 2 * i} 0 R" for i in range(len(pages)))
        objects = [
            "<< /Type /Catalog /Pages 2 0 R >>",
            f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
            "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        ]
        for page in pages:
            lines = " ".join(f"({line}) Tj T*" for line in page)
            picture = "9 0 0 9 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
            stream = f"BT /F1 12 Tf 14 TL 72 720 Td {lines} ET" if page else picture
            objects += [
                "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
                f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
                f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
            ]
        body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
        return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode()

    return pdf
