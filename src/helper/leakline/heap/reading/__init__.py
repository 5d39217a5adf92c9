"""Reads objects, frames and containers without running any code of theirs."""
