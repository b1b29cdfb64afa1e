package routing

// manyClasses is where finding the winner of one-vs-one beats counting every vote.
const manyClasses = 32

// voteForWinner scores only the classes that can have the most votes, as vote
// would, and leaves the others at 0. A class is out once it has lost more often than
// the best so far, so about k log k of the k²/2 machines are asked. See Park and
// Fürnkranz, "Efficient pairwise classification" (2007).
func (v *voter) voteForWinner(row *rowState) {
	classes := int32(len(v.Classes))
	leader := int32(0)
	for class := int32(1); class < classes; class++ {
		if v.favour(row, class, leader) {
			leader = class
		}
	}
	fewest := v.count(row, leader, classes)
	for class := int32(0); class < classes && fewest > 0; class++ {
		if class != leader {
			fewest = min(fewest, v.count(row, class, fewest))
		}
	}
}

// count returns a class's losses, and scores it, unless they exceed most.
func (v *voter) count(row *rowState, class, most int32) (losses int32) {
	classes := int32(len(v.Classes))
	row.margins[class] = 0
	for rival := range classes {
		if rival != class && !v.favour(row, class, rival) {
			if losses++; losses > most {
				return losses
			}
		}
	}
	row.scores[class] = float64(classes-1-losses) / float64(len(v.machines))
	return losses
}

// favour reports whether class beats rival, and adds to class's margin alone.
func (v *voter) favour(row *rowState, class, rival int32) bool {
	kept := row.margins[rival]
	winner := v.winner(&v.machines[v.machineOf[int(class)*len(v.Classes)+int(rival)]], row)
	row.margins[rival] = kept
	return winner == class
}
