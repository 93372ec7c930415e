"""A device-management REST API with simulated meeting rooms behind it."""

from banksman.simulator.rooms import SITE_MAP
from banksman.simulator.state import Simulator

__all__ = ["SITE_MAP", "Simulator"]
