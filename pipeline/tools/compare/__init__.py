"""The release gate: two model versions compared from an output's stored tables."""
