"""The graphs and what they work with. Nothing here knows of Slack."""

import os

# These libraries report to their makers unless they find a switch as they load, so it is set
# before any module that imports them. Child processes inherit it.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",  # onnxruntime also writes a device id
    HF_HUB_DISABLE_TELEMETRY="1",  # huggingface_hub, and hf_xet, which does its transfers
    HF_HUB_DISABLE_UPDATE_CHECK="1",
)
