"""Reports as one HTML file that works offline."""

from evita_ros.report.page import write_report

__all__ = ["write_report"]
