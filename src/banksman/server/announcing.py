"""A server whose lists change."""

from typing import Any

from mcp.server import Server
from mcp.server.lowlevel.server import NotificationOptions
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged, ToolsListChanged

LISTS_CHANGED = (ToolsListChanged(), ResourcesListChanged(), PromptsListChanged())


class AnnouncingServer(Server[Any]):
    @property
    def server_info_stamp(self) -> dict[str, Any]:
        # It goes into every reply, and ours is flat, so the SDK's deep copy is wasted.
        return dict(self._server_info_stamp_source)

    def get_capabilities(self, notification_options: Any = None, *args: Any, **kwargs: Any) -> Any:
        # The SDK's HTTP sessions give no way to pass these.
        changes = NotificationOptions(
            prompts_changed=True, resources_changed=True, tools_changed=True
        )
        return super().get_capabilities(changes, *args, **kwargs)
