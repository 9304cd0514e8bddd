CAPTIONER = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Describe this image in one short sentence."
TOKENS, BEAMS = 30, 5
METHODS = {
    "dico": "direct CLIP-based optimisation",
    "scst": "self-critical sequence training",
    "ppo": "proximal policy optimisation, as in RLHF",
}
METHOD_NAMES = {"dico": "DiCO", "scst": "SCST", "ppo": "PPO"}
REWARDS = {
    "clip": "CLIP-S on the study's encoder",
    "scorer": "the study's trained model",
    "cider": "CIDEr against the references",
    "pac": "PAC-S from a checkpoint",
}
TAUS = {"clip": 1 / 300, "pac": 1 / 300, "cider": 1.0, "scorer": 1.0}
