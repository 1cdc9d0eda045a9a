"""The Beam graphs, their steps, and running them. Only this folder and `api` import Beam."""
