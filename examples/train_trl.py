"""GRPO in TRL, with the reward `precedent` and credit for each set. It runs on a CPU.

pip install '.[trl]'
synreason data prepare --out data --prompt short --k 3 --no-thinking
python examples/train_trl.py
"""

import argparse

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig

from synreason.adapters.trl import make_reward
from synreason.adapters.trl_credit import CreditTrainer

parser = argparse.ArgumentParser()
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--data", default="data", help="a prepared dataset")
parser.add_argument("--out", default="runs/trl", help="the folder for the adapter")
parser.add_argument("--steps", type=int, default=10)
parser.add_argument("--targets", type=int, default=4, help="targets in a step")
options = parser.parse_args()

# Asked plainly, a model this small writes no list, so every reward is 0 and nothing is learnt.
# One worked example before each question shows it the format.
QUESTION = (
    "List 3 different sets of precursors for making BaTiO3, likeliest first. Answer with a Python "
    "list of lists of chemical formulas, as strings, in a ```python code fence."
)
ANSWER = '```python\n[["BaCO3", "TiO2"], ["BaO", "TiO2"], ["Ba(NO3)2", "TiO2"]]\n```'
EXCHANGE = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
dataset = Dataset.from_parquet(f"{options.data}/trl/train.parquet")
dataset = dataset.map(lambda row: {"prompt": EXCHANGE + row["prompt"]})

args = GRPOConfig(
    output_dir=options.out,
    max_steps=options.steps,
    # Each pass holds one target's four completions.
    num_generations=4,
    per_device_train_batch_size=4,
    gradient_accumulation_steps=options.targets,
    temperature=0.7,
    max_completion_length=64,  # room for three sets, and none for reasoning
    chat_template_kwargs={"enable_thinking": False},
    learning_rate=1e-4,
    bf16=torch.cuda.is_available(),
    gradient_checkpointing=False,
    logging_steps=1,
    save_strategy="no",
)
trainer = CreditTrainer(
    options.model,
    reward_funcs=make_reward("precedent"),
    args=args,
    train_dataset=dataset,
    peft_config=LoraConfig(r=16, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
)
trainer.train()
trainer.save_model()
trainer.save_state()  # each step's metrics, in trainer_state.json
