"""verl's merger, stopped once it has written the adapter. Run as a module, with its arguments.

Its own command goes on to build the whole model, which a checkpoint of the adapter doesn't hold.
"""

from typing import Any

from verl.model_merger.base_model_merger import generate_config_from_args, parse_args
from verl.model_merger.fsdp_model_merger import FSDPModelMerger


class AdapterMerger(FSDPModelMerger):
    def save_hf_model_and_tokenizer(self, state_dict: dict[str, Any]) -> None:
        if not self.save_lora_adapter(state_dict):
            raise SystemExit("the checkpoint holds no adapter")


if __name__ == "__main__":
    config = generate_config_from_args(parse_args())  # type: ignore[no-untyped-call]
    AdapterMerger(config).merge_and_save()  # type: ignore[no-untyped-call]
