"""COCO's 80 kinds of object, each with other words for it. The words are model-written, and not the CHAIR authors'."""

_PEOPLE = (
    "person, man, woman, boy, girl, child, kid, baby, toddler, infant, teenager, teen, adult, guy, lady, gentleman, "
    "male, female, mother, father, mom, dad, son, daughter, brother, sister, grandmother, grandfather, bride, groom, "
    "player, athlete, batter, catcher, umpire, referee, goalie, skier, snowboarder, surfer, skater, skateboarder, "
    "swimmer, climber, hiker, rider, biker, cyclist, bicyclist, motorcyclist, jockey, dancer, singer, musician, "
    "performer, chef, baker, waiter, waitress, vendor, customer, shopper, worker, farmer, doctor, nurse, teacher, "
    "student, soldier, officer, policeman, policewoman, firefighter, fireman, fisherman, businessman, businesswoman, "
    "cowboy, driver, pilot, passenger, pedestrian, tourist, traveler, spectator, photographer"
)
_OTHERS = """
bicycle, bike, tricycle, unicycle
car, automobile, sedan, hatchback, suv, van, minivan, jeep, taxi, taxicab, cab, limousine, racecar
motorcycle, motorbike, motor bike, motor cycle, dirt bike, dirtbike, moped, scooter
airplane, aeroplane, air plane, plane, aircraft, airliner, jet, jetliner, biplane, seaplane
bus, minibus, schoolbus
train, locomotive, tram, streetcar, train car, subway car, caboose
truck, lorry, pickup, firetruck, fire engine
boat, ship, sailboat, motorboat, speedboat, rowboat, tugboat, canoe, kayak, yacht, ferry, barge, raft
traffic light, traffic signal, stoplight, stop light
fire hydrant, hydrant
stop sign
parking meter
bench, pew
bird, duck, duckling, goose, swan, gull, seagull, pigeon, parrot, owl, eagle, hawk, crow, sparrow, hummingbird
bird, pelican, heron, flamingo, penguin, peacock, ostrich, rooster, hen
cat, kitten, kitty, tabby
dog, puppy, pup, doggy, hound, greyhound, labrador, retriever, terrier, poodle, pug, beagle, bulldog, collie, husky
dog, dachshund, dalmatian, chihuahua, corgi, spaniel, rottweiler, doberman, sheepdog, german shepherd, pit bull
horse, pony, foal, stallion, mare, racehorse
sheep, lamb, ram, ewe
cow, cattle, bull, calf, ox
elephant
bear, grizzly, panda
zebra
giraffe
backpack, back pack, rucksack, knapsack
umbrella, parasol
handbag, hand bag, purse
tie, necktie, bowtie
suitcase, suit case, luggage
frisbee, flying disc
skis, ski
snowboard, snow board
sports ball, ball
kite
baseball bat, bat
baseball glove, mitt
skateboard, skate board
surfboard, surf board
tennis racket, racket, racquet
bottle
wine glass, wineglass, glass of wine, glasses of wine
cup, mug, teacup
fork
knife
spoon
bowl
banana
apple
sandwich, burger, hamburger, cheeseburger
orange, orange slice
broccoli
carrot
hot dog, hotdog
pizza
donut, doughnut
cake, cupcake, cheesecake
chair, armchair, highchair, stool
couch, sofa, loveseat, futon
potted plant, houseplant, house plant
bed
dining table, table, desk
toilet, urinal, toilet bowl
tv, television, monitor, computer monitor, computer screen
laptop, computer, laptop computer
mouse, computer mouse
remote, remote control
keyboard, computer keyboard
cell phone, cellphone, mobile phone, phone, smartphone, iphone, telephone
microwave, microwave oven
oven, stove, stovetop, stove top oven
toaster, toaster oven
sink
refrigerator, fridge, freezer
book
clock
vase
scissors
teddy bear, teddy, teddybear, stuffed bear
hair drier, hair dryer, hairdryer, blow dryer
toothbrush, tooth brush
"""
#: Each row has an object's name, and then other words for it.
COCO_OBJECTS = [line.split(", ") for line in (_PEOPLE, *_OTHERS.strip().splitlines())]
#: These hold an object's word, but do not show that object.
NOT_OBJECTS = (
    "train track, train station, bus stop, bus station, ski slope, ski lift, ski pole, ski resort, toilet paper, "
    "orange juice, tie dye, jet ski, ball pit, bike path, bike lane, dog park, truck bed, flower bed"
)
