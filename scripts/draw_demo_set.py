"""Draw the demo set in assets/demo again."""

from posecore.demo import demo_folder
from posecore.demo.pictures import write_demo_set

if __name__ == "__main__":
    print(write_demo_set(demo_folder()))
