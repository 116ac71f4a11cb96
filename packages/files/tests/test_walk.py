import troth
from troth_files import sync
from troth_files._roots import LARGEST

GITIGNORE = """\
# a comment
*.log
!keep.log
/top.txt
build/
docs/**/draft*
data/*
!data/kept.txt
\\#hash.txt
[ab].tmp
spaced.txt\x20\x20
gen/**
keep/**
!keep/*.py
[
"""
FILES = """a.log keep.log x/b.log top.txt x/top.txt build/a.txt x/build/keep.log y/build docs/a/b/draft1.txt
docs/draft.txt docs/final.txt data/a.txt data/kept.txt #hash.txt a.tmp c.tmp spaced.txt gen/a/b.txt sub/a.log
sub/local.txt local.txt only/a.py only/a.txt only/deep/b.py only/deep/c.txt keep/a.txt keep/b.py
private.txt""".split()  # noqa: SIM905


def paths(mem):
    return {memory.metadata["path"] for memory in mem.list()}


def test_what_is_ignored_is_what_git_ignores(mem, tree):
    tree.git("init", "-q")
    tree.write(".git/info/exclude", "private.txt\n")
    tree.write(".gitignore", GITIGNORE.replace("\n", "\r\n").encode("utf-8-sig"))
    tree.write("sub/.gitignore", "!a.log\nlocal.txt\n")
    tree.write("only/.gitignore", "*\n!*/\n!*.py\n")
    for name in FILES:
        tree.write(name, name)
    sync(mem)
    assert paths(mem) == set(tree.git("ls-files", "--others", "--exclude-standard").splitlines())
    assert {"sub/a.log", "only/deep/b.py"} < paths(mem)


def test_a_file_that_becomes_ignored_is_retracted(mem, tree):
    sync(mem)
    tree.write(".gitignore", "src/\n")
    sync(mem)
    assert paths(mem) == {"README.md", ".gitignore"}


def test_binaries_and_secrets_are_skipped(mem, tree):
    for name in (".env", ".env.local", "tls/server.key", ".ssh/config", "id_rsa", "node_modules/a/index.js"):
        tree.write(name, "zorvex")
    tree.write("logo.png", b"\x89PNG\0\0")
    header = "-----BEGIN RSA " + "PRIVATE KEY-----"
    tree.write("deploy.txt", f"{header}\n{'QUJD' * 16}\n")
    tree.write("credentials/parse.py", f'HEADER = "{header}"\n')
    tree.write("settings.yaml", "password: zorvex\n")
    sync(mem)
    assert paths(mem) == {"README.md", "src/net/retry.py", "credentials/parse.py", "settings.yaml"}
    assert not any("zorvex" in memory.text for memory in mem.list())


def test_exclude_adds_patterns_and_can_lift_the_built_in_ones(open_store, tree):
    tree.write(".env.example", "PORT=1")
    sync(mem := open_store(exclude=["*.md", "!.env.example"]))
    assert paths(mem) == {"src/net/retry.py", ".env.example"}
    sync(mem := open_store(exclude=["*"]))
    assert paths(mem) == set()


def test_a_large_file_is_known_by_its_path(mem, tree, owned, labels):
    tree.write("big.py", "def f(): ...\n" + "#" * LARGEST)
    sync(mem)
    assert {name for name in owned(mem) if "big" in name} == {"big.py"}
    tree.write("big.py", "def f(): ...\n" + "#" * (LARGEST - 1) + "!")
    assert labels(mem, next(mem.list(where={"path": "big.py"})))["anchor"] == "changed"


def test_a_store_or_a_root_within_a_root_is_not_taken_twice(tree):
    settings = {"roots": [tree.path, tree / "src"], "depth": "path"}
    config = {"defaults": [], "plugins": ["files"], "files": settings}
    with troth.open(tree / "memory", config=config) as mem:
        sync(mem)
        assert sorted(memory.source for memory in mem.list()) == ["project/README.md", "src/net/retry.py"]
