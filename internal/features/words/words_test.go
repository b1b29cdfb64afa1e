package words

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/svmtree/svmtree/internal/kernel"
)

func learn(texts ...string) *Vocabulary {
	stored, _ := Learn(context.Background(), texts) // only cancelling fails it
	return New(stored)
}

func TestLearningStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Learn(ctx, []string{"a text"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func encode(v *Vocabulary, text string) (row kernel.Vector, unknown bool) {
	unknown = new(Encoder).Append(&row, 0, v, text)
	return row, unknown
}

func TestUnspacedWordsCountAfterASignOrALatinWord(t *testing.T) {
	for _, text := range []string{"【投诉】快递还没到", "iPhone订单还没有到"} {
		if got := Estimate(text); got < 3 {
			t.Errorf("%q has %g words", text, got)
		}
	}
}

func TestSplitting(t *testing.T) {
	for text, want := range map[string]string{
		"My card hasn’t come,\tso\r\nWHY?":    "my card hasn't come , so why ?",
		"Café CAFE\u0301 ｃａｆｅ ca\u00adfe":     "cafe cafe cafe cafe",
		"Straße\u00a0STRASSE İzmir":           "strasse strasse izmir",
		"ΟΔΟΣ οδός":                           "οδοσ οδοσ",
		"great👍🏽❤️ 👩‍💻 $3.50":                 "great 👍 ❤ 👩‍💻 $ 3.50",
		"退款iPhone订单":                          "退 款 iphone 订 单",
		"ｶｰﾄﾞが 한국어 हिन्दी мой":                "カード が 한국어 हिन्दी мой",
		"bad\xffbyte":                         "bad byte",
		" \n":                                 "",
		strings.Repeat("ж", longestWord) + "": strings.Repeat("ж", longestWord/2),
	} {
		var s splitter
		var got []string
		s.split(text)
		for _, token := range s.tokens {
			got = append(got, string(s.bytes(token)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestValuesAreTFIDF(t *testing.T) {
	v := learn("a b", "a b", "a c")
	row, _ := encode(v, "a b a unheard")
	got := make([]float32, v.Width())
	row.AddTo(got, 1)
	a, b := 1+math.Log(2), 1+math.Log(4.0/3) // twice, and in every text; once, and in two
	whole, pieces := math.Sqrt(a*a+2*b*b), math.Hypot(a, b)
	for column, want := range map[int32]float64{
		v.words["a"]: a / whole, v.words["b"]: b / whole, v.pairs[pairOf(v.words["a"], v.words["b"])]: b / whole,
		v.pieces[" a "]: a / pieces, v.pieces[" b "]: b / pieces,
	} {
		if math.Abs(float64(got[column])-want) > 1e-6 || len(row.Columns) != 5 {
			t.Errorf("column %d of %v should be %g", column, row, want)
		}
	}
}

func TestUnknownTexts(t *testing.T) {
	v := learn("refund please!", "refund 👍", "退款")
	for text, want := range map[string]bool{"": false, "?!": false, "zzz REFUND": false, "👍": false, "款": false, "zzz qqq!": true, "refunded": true} {
		if _, got := encode(v, text); got != want {
			t.Errorf("%q: unknown is %t", text, got)
		}
	}
	if row, _ := encode(v, "refunded"); len(row.Columns) == 0 {
		t.Error("an unknown word lost the pieces that it shares with a known one")
	}
}

func TestPiecesCrossTheCharactersOfUnspacedScripts(t *testing.T) {
	v := learn("ขอคืนเงินครับ", "อยากคืนเงิน")
	if row, _ := encode(v, "ไม่คืนเงินเลย"); !slices.Contains(row.Columns, v.pieces["เงิน"]) || v.pieces["เงิน"] == 0 {
		t.Errorf("the pieces are %q", v.stored.GetPieces())
	}
}

func FuzzEncode(f *testing.F) {
	f.Add("Héllo, 世界 👩‍💻", "hello\xff world world")
	f.Fuzz(func(t *testing.T, known, text string) {
		row, _ := encode(learn(known, known, text), text)
		if distinct := slices.Compact(slices.Sorted(slices.Values(row.Columns))); len(distinct) != len(row.Values) || !(row.SquaredNorm() < 2.01) {
			t.Errorf("got %v", row)
		}
	})
}
