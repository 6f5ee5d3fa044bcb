"""The model APIs whose replies are recognised and read by their own rules."""

from ledger.collect.protocols.anthropic import Anthropic
from ledger.collect.protocols.base import Protocol
from ledger.collect.protocols.langchain import LangChain
from ledger.collect.protocols.ollama import Ollama
from ledger.collect.protocols.openai import OpenAIChat, OpenAIResponses
from ledger.collect.protocols.vercel import Vercel

PROTOCOLS: tuple[type[Protocol], ...] = (
    OpenAIChat,
    OpenAIResponses,
    Anthropic,
    Ollama,
    Vercel,
    LangChain,
)
