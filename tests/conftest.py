"""Ends every run with the one-line count that CI reads."""
import os

# Debian's shells set it, and no test may download.
os.environ.pop("DEBUGINFOD_URLS", None)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or config.option.collectonly:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    print(f"{count('passed')} passed, {count('failed', 'error')} failed")
