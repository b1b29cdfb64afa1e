package table

// Dictionary numbers strings from 0 in the order they come, as the Categories
// of a text column do. The zero Dictionary is empty.
type Dictionary struct {
	Words []string
	codes map[string]int
}

// Add returns the number of word.
func (d *Dictionary) Add(word string) int {
	code, ok := d.codes[word]
	if !ok {
		if d.codes == nil {
			d.codes = map[string]int{}
		}
		code = len(d.Words)
		d.codes[word] = code
		d.Words = append(d.Words, word)
	}
	return code
}

// Find returns the number of a word that was added, without allocating.
func (d *Dictionary) Find(word []byte) (code int, ok bool) {
	code, ok = d.codes[string(word)]
	return code, ok
}
