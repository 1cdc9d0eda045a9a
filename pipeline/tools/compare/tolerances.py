"""The metrics that the gate compares, and by how much each may be worse by default."""

# By name, since `docscore --help` reads this file and should not wait for NumPy.
TOLERANCES = {
    "q": 0.005,
    "f1": 0.005,
    "brier": 0.002,
    "safe_automation_rate": 0.04,
    "silent_error_rate": 0.04,
}
