"""How models fare on shifted copies, from the tables that `docscore run` wrote."""
