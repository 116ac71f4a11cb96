import troth
import troth_files


def test_a_tree_is_followed_on_every_backend(backend, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "a.py").write_text("import b\ndef f(): b.g()\n")
    (project / "b.py").write_text("def g(): ...\n")
    files = {"plugins": ["files"], "files": {"roots": [project]}, "embedder": {"use": "none"}}
    with troth.open(tmp_path / "store", config=backend() | files) as mem:
        note = mem.remember("The entry point is in a.py").memory
        troth_files.sync(mem)
        (project / "a.py").rename(project / "main.py")
        troth_files.sync(mem)
        assert [(edge.source.id, edge.attribute) for edge in mem.neighbors("g")] == [
            ("project/b.py", "defines"),
            ("project/main.py::f", "calls"),
        ]
        assert [verdict for verdict, _ in troth_files.verdicts(mem, note.id)] == ["intact", "moved"]
        assert troth_files.verify(mem, deep=True) == []
