"""What progress calls each stage of training. The forecast is matched to the work by these names."""

CHECKING = "Checking photos"
GROUPING = "Finding near-duplicates"
READING = "Reading photos"
ASKING = "Running the base model"
STRUCTURE = "Structure"
LIMBS = "Limbs"
OFFSETS = "Offsets"
VALIDATING = "Validating"


def layer_stage(number: int) -> str:
    return f"Layer {number}"
