"""What people see: terminal output, HTML pages, Markdown and SQL."""
