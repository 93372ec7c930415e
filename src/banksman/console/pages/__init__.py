"""The console's sections, in the order of their tabs."""

from banksman.console.pages import approvals, audit, fleet, freeze, keys, rollouts, servers

SECTIONS = (
    approvals.section,
    fleet.section,
    rollouts.section,
    audit.section,
    servers.section,
    keys.section,
    freeze.section,
)
