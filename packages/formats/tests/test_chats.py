def turns(mem, **asked):
    return [(memory.speaker, memory.text) for memory in mem.list(**asked)]


def test_a_transcript_ingested_twenty_times_gives_one_fact(mem, write):
    mem.remember("Dana likes otters.")
    block = mem.context("otters")
    assert "Dana likes otters." in block
    transcript = [
        {"role": "system", "content": "You are helpful. The user lives in Oslo."},
        {"role": "user", "content": block},
        {"role": "user", "content": f"{block}\nI moved to Porto"},
    ]
    for number in range(20):
        assert mem.ingest(write(f"{number % 3}.json", transcript)).stored == (number == 0)
    assert turns(mem, history=True) == [(None, "Dana likes otters."), ("user", "I moved to Porto")]
    otters = next(mem.list())
    assert (otters.sources, len(mem.audit(id=otters.id))) == ((), 1)


def test_openai_messages(mem, write, ingest_twice):
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "name": "Ana", "content": "Weather?", "timestamp": 1718000000},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "12 degrees"},
        {"type": "function_call_output", "output": "windy"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Cool."}]},
    ]
    other = {"messages": [{"role": "user", "content": "Hello."}]}
    ingest_twice(mem, write("a.jsonl", [{"id": "c1", "messages": messages}, other]))
    assert turns(mem) == [("Ana", "Weather?"), ("assistant", "Cool."), ("user", "Hello.")]
    ana, reply, hello = mem.list()
    assert (ana.thread, reply.thread, ana.said_at.timestamp()) == ("c1", "c1", 1718000000)
    assert hello.thread not in (None, "c1")


def test_anthropic_messages(mem, write):
    messages = [
        {
            "role": "user",
            "content": [{"type": "image", "source": {}}, {"type": "text", "text": "What is it?"}],
        },
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use"}]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "content": [{"type": "text", "text": "otter"}]}],
        },
        {"content": "No role."},
        {"role": "assistant", "content": "An otter."},
    ]
    [problem] = mem.ingest(write("a.json", {"system": "Be kind.", "messages": messages})).unreadable
    assert "Message 4 needs a role" in problem.message
    assert turns(mem) == [("user", "What is it?"), ("assistant", "An otter.")]


def test_chatgpt_export(mem, write, ingest_twice):
    def node(parent, role, text, time, **more):
        content = {"content_type": "text", "parts": [text]}
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": content, "create_time": time} | more,
        }

    mapping = {
        "answer": node("tool", "assistant", "Porto is mild.\ue200cite\ue202turn0\ue201", 1718000004),
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "Be brief.", None),
        "typo": node("system", "user", "I moved to Proto.", 1718000000),
        "asked": node("system", "user", "I moved to Porto.", 1718000001),
        "call": node("asked", "assistant", "search()", 1718000002, recipient="web"),
        "tool": node("call", "tool", "Results", 1718000003),
    }
    chat = {
        "title": "Move",
        "id": "c1",
        "update_time": 1718000009,
        "mapping": mapping,
        "current_node": "answer",
    }
    ingest_twice(mem, write("conversations.json", [chat]))
    assert turns(mem) == [("user", "I moved to Porto."), ("assistant", "Porto is mild.")]
    assert turns(mem, history=True)[2:] == [("user", "I moved to Proto.")]
    first = next(mem.list())
    assert (first.thread, first.said_at.timestamp(), first.metadata) == ("c1", 1718000001, {"title": "Move"})
