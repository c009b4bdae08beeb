"""Turn a pytest project's history into tasks."""

from redhand.authoring.mining.miner import Miner, Recipe, Yield

__all__ = ["Miner", "Recipe", "Yield"]
