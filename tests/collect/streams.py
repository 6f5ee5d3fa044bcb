"""One answer in each API's stream and whole reply, with reasoning and a tool call around it.

The shapes follow the types in the `openai`, `anthropic`, `ollama` and `ai` packages.
"""

import json

SSE, NDJSON, PLAIN = "text/event-stream", "application/x-ndjson", "text/plain; charset=utf-8"
PIECES = "The fee", " is 五", " euros."
ANSWER = "".join(PIECES)
THOUGHT = "Maybe the fee is 9."
DONE = "data: [DONE]\n\n"


def dumped(value):
    return json.dumps(value, ensure_ascii=False)


def events(*values):
    return [f"data: {dumped(value)}\n\n" for value in values]


def named(*values):
    return [f"event: {value['type']}\ndata: {dumped(value)}\n\n" for value in values]


def lines(*values):
    return [f"{dumped(value)}\n" for value in values]


CHAT_USAGE = {"prompt_tokens": 7, "completion_tokens": 3, "queue_time": 0.02, "audio": None}
_COMPLETION = {"id": "c1", "created": 1, "model": "m", "timings": {"predicted_n": 3}}


def chunk(finish=None, index=0, **delta):
    choice = {"index": index, "delta": delta, "finish_reason": finish, "logprobs": None}
    return _COMPLETION | {"object": "chat.completion.chunk", "choices": [choice], "usage": None}


def chat(finish="stop"):
    return [
        {"choices": [], "prompt_filter_results": [{"prompt_index": 0}]},
        chunk(role="assistant", content=""),
        chunk(reasoning_content=THOUGHT),
        chunk(index=1, content="Another answer."),
        *(chunk(content=piece) for piece in PIECES),
        chunk(finish),
        chunk() | {"choices": [], "usage": CHAT_USAGE},
    ]


def completion(content=ANSWER, finish="stop", **more):
    message = {"role": "assistant", "content": content, "reasoning_content": THOUGHT} | more
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return _COMPLETION | {"object": "chat.completion", "choices": [choice], "usage": CHAT_USAGE}


def _message(text, phase):
    return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def response(status="completed", **more):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
        _message("Let me look.", "commentary"),
        {"type": "function_call", "arguments": "{}"},
        _message(ANSWER, "final_answer"),
    ]
    settings = {"temperature": 1.0, "top_p": 1, "store": True, "created_at": 1, "error": None}
    usage = {"input_tokens": 7, "output_tokens": 3}
    own = {"object": "response", "status": status, "output": output, "usage": usage}
    return own | settings | more


def responses(status="completed", **more):
    parts = [
        ("created", {"response": response("in_progress", output=[], usage=None)}),
        ("reasoning_summary_text.delta", {"delta": THOUGHT, "summary_index": 0}),
        ("output_item.added", {"item": _message("", "commentary")}),
        ("output_text.delta", {"delta": "Let me look."}),
        ("function_call_arguments.delta", {"delta": '{"q": "fee"}'}),
        ("output_item.added", {"item": _message("", "final_answer")}),
        *(("output_text.delta", {"delta": piece, "content_index": 0}) for piece in PIECES),
        ("output_text.done", {"text": ANSWER}),
        (status, {"response": response(status, **more)}),
    ]
    return [
        {"type": f"response.{kind}", "sequence_number": number, "output_index": 0} | fields
        for number, (kind, fields) in enumerate(parts)
    ]


def message(stop="end_turn"):
    content = [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": ANSWER}]
    usage = {"input_tokens": 7, "output_tokens": 3, "server_tool_use": {"web_search_requests": 1}}
    own = {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}
    return own | {"usage": usage}


def anthropic(stop="end_turn"):
    def block(index, kind, *deltas):
        return [
            {"type": "content_block_start", "index": index, "content_block": {"type": kind}},
            *({"type": "content_block_delta", "index": index, "delta": one} for one in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    opening = message(None) | {"content": [], "usage": {"input_tokens": 7, "output_tokens": 1}}
    return [
        {"type": "message_start", "message": opening},
        *block(0, "thinking", {"type": "thinking_delta", "thinking": THOUGHT}),
        {"type": "ping"},
        *block(1, "server_tool_use", {"type": "input_json_delta", "partial_json": "{}"}),
        *block(2, "text", *({"type": "text_delta", "text": piece} for piece in PIECES)),
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]


def ollama(reason="stop", generate=False):
    def part(text, thinking=None, **more):
        message = {"message": {"role": "assistant", "content": text, "thinking": thinking}}
        said = {"response": text, "thinking": thinking} if generate else message
        return {"model": "m", "created_at": "2025-01-01T00:00:00Z", "done": False} | said | more

    counts = {"prompt_eval_count": 7, "eval_count": 3, "total_duration": 9000, "context": [1, 2]}
    last = part("", done=True, done_reason=reason, **counts)
    return [part("", THOUGHT), *map(part, PIECES), last]


def vercel(reason="stop"):
    return [
        {"type": "start", "messageId": "m1", "messageMetadata": {"retries": 1}},
        {"type": "start-step"},
        {"type": "reasoning-start", "id": "r"},
        {"type": "reasoning-delta", "id": "r", "delta": THOUGHT},
        {"type": "reasoning-end", "id": "r"},
        {"type": "tool-input-delta", "toolCallId": "t", "inputTextDelta": "{}"},
        {"type": "tool-output-available", "toolCallId": "t", "output": {"hits": 2}},
        {"type": "data-weather", "data": {"degrees": 20}},
        {"type": "text-start", "id": "a"},
        *({"type": "text-delta", "id": "a", "delta": piece} for piece in PIECES),
        {"type": "text-end", "id": "a"},
        {"type": "finish-step"},
        {"type": "finish", "finishReason": reason},
    ]


def data_stream(reason="stop"):
    end = {"finishReason": reason, "usage": {"promptTokens": 7, "completionTokens": 3}}
    parts = [("f", {"messageId": "m1"}), ("g", THOUGHT), ("2", [{"degrees": 20}])]
    parts += [*(("0", piece) for piece in PIECES), ("e", end | {"isContinued": False}), ("d", end)]
    return [f"{code}:{dumped(value)}\n" for code, value in parts]


_IN_OUT = {"usage.input_tokens": 7, "usage.output_tokens": 3}
_PROMPT = {"usage.prompt_tokens": 7, "usage.completion_tokens": 3}
# Each protocol's content type, its events as they are sent, and the only numbers that may be kept.
STREAMS = {
    "chat": (SSE, [*events(*chat()), DONE], _PROMPT),
    "responses": (SSE, named(*responses()), _IN_OUT),
    "anthropic": (SSE, named(*anthropic()), _IN_OUT),
    "ollama chat": (NDJSON, lines(*ollama()), _PROMPT),
    "ollama generate": (NDJSON, lines(*ollama(generate=True)), _PROMPT),
    "vercel": (SSE, [*events(*vercel()), DONE], {}),
    "vercel data": (PLAIN, data_stream(), _PROMPT),
}
WHOLE = {
    "chat": (completion(), _PROMPT),
    "responses": (response(), _IN_OUT),
    "anthropic": (message(), _IN_OUT),
    "ollama": (ollama()[-1] | {"message": {"content": ANSWER, "thinking": THOUGHT}}, _PROMPT),
}
