"""The vendors' APIs. A new one is a file here and a line in the table."""

from checker.boundary.model.apis.anthropic import AnthropicMessages
from checker.boundary.model.apis.base import Api
from checker.boundary.model.apis.chat import ChatCompletions
from checker.boundary.model.apis.gemini import GeminiApi
from checker.boundary.model.apis.responses import Responses

# The first to claim a request answers it. The last takes the model lists that no other claims.
APIS: tuple[type[Api], ...] = (
    AnthropicMessages,
    GeminiApi,
    Responses,
    ChatCompletions,
)
