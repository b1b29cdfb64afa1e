package features

import (
	"context"
	"fmt"
	"math"

	"github.com/svmtree/svmtree/internal/features/words"
	"github.com/svmtree/svmtree/internal/problem"
	"github.com/svmtree/svmtree/internal/table"
	modelv1 "github.com/svmtree/svmtree/proto/svmtree/model/v1"
)

// text encodes a feature of free text.
type text struct {
	feature int
	first   int32 // the encoded column of its first term
	*words.Vocabulary
}

// addTexts puts the terms of the free texts after the dense columns.
func (l *layout) addTexts(features []*modelv1.Feature) {
	for f, feature := range features {
		if isWords(feature) {
			t := text{f, int32(len(l.sources) + l.terms), words.New(feature.GetVocabulary())}
			l.texts, l.terms = append(l.texts, t), l.terms+t.Width()
		}
	}
}

func isWords(f *modelv1.Feature) bool { return f.GetVocabulary() != nil }

// textAt returns a cell as text. A gap is the empty text.
func textAt(t *table.Table, i, j int) string {
	switch cell := t.Row(i)[j]; {
	case math.IsNaN(cell):
		return ""
	case t.Columns[j].Text:
		return t.Columns[j].Categories[int(cell)]
	default:
		return formatCode(cell)
	}
}

var faultLength = fmt.Sprintf("the text is longer than the limit of %d MiB", words.LongestText>>20)

// decideWords reads column j as free text if it is stated or seems to be that,
// and reports whether it did.
func (c *Columns) decideWords(ctx context.Context, j int) (bool, error) {
	given, col := &c.table.Columns[j], &c.columns[j]
	stated := given.Kind == modelv1.ColumnKind_COLUMN_KIND_WORDS
	switch {
	case j == c.group || col.gaps == c.table.Rows || !stated && (col.stated || !given.Text || !c.seemsFreeText(j)):
		return false, nil
	case allowsLinear(c.options):
		col.stated = stated
	case stated:
		return false, problem.Invalid.Errorf("%v is free text, which needs the linear kernel: leave out %v and %v",
			table.DescribeColumn(j, col.name), problem.Option("kernel"), problem.Option("gamma"))
	default:
		c.report(j, "free_text", "words", "seems to be free text, but only the linear kernel reads words")
		return false, nil
	}
	texts := make([]string, c.table.Rows)
	for i := range texts {
		if texts[i] = textAt(c.table, i, j); len(texts[i]) > words.LongestText {
			return false, problem.Limit.Errorf("%v, %v: %s", problem.Row(i), table.DescribeColumn(j, col.name), faultLength)
		}
	}
	vocabulary, err := words.Learn(ctx, texts)
	if err != nil {
		return false, err
	}
	if col.use, col.vocabulary = asWords, vocabulary; len(vocabulary.GetWords()) == 0 {
		c.leaveOut(j, "empty", "", "has no words")
	} else if !stated {
		c.report(j, "free_text", "text", fmt.Sprintf("is free text with %d different words: it is read as words, not as categories", len(vocabulary.GetWords())))
	}
	return true, nil
}

// seemsFreeText reports whether column j's texts have several words and seldom repeat.
func (c *Columns) seemsFreeText(j int) bool {
	const sampled, leastDistinct, mostRepeats = 2048, 10, 4
	leastWords := 2.5
	if len(c.columns) == 1 { // there is nothing else to learn from
		leastWords = 1.5
	}
	var texts int
	var wordCount float64
	distinct := map[string]bool{}
	for _, i := range sampleRows(c.table.Rows, sampled) {
		if text := textAt(c.table, i, j); text != "" {
			texts++
			distinct[text] = true
		}
	}
	if mostRepeats*len(distinct) < texts || len(distinct) < min(leastDistinct, max(texts, 4)) {
		return false
	}
	for text := range distinct {
		wordCount += words.Estimate(text)
	}
	return wordCount >= leastWords*float64(len(distinct))
}

// TextIsOptional reports whether all free text was only guessed to be that, and
// the other columns could gain from a kernel, which one of categories cannot.
func (c *Columns) TextIsOptional() bool {
	var texts, numbers, categories int
	for _, col := range c.columns {
		switch col.use {
		case asWords:
			if texts++; col.stated {
				return false
			}
		case asNumber:
			numbers++
		case asCategories:
			categories++
		default:
		}
	}
	return texts > 0 && (numbers > 0 || categories > 1)
}
