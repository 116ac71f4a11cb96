import os

# CrewAI reads these when it is imported.
for name in ("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK", "CREWAI_DISABLE_TRACKING"):
    os.environ[name] = "true"
os.environ["OTEL_SDK_DISABLED"] = "true"
