package main

import (
	"bytes"
	"fmt"
	"log"
	"math"

	"github.com/mmcloughlin/avo/gotypes"
)

// instruction is one that Go's assembler cannot spell, in Arm's notation and encoding.
type instruction struct {
	notation string
	encoding uint32
}

var (
	add    = instruction{"add v%d.4s, v%d.4s, v%d.4s", 0x4ea08400}
	addp   = instruction{"addp v%d.4s, v%d.4s, v%d.4s", 0x4ea0bc00}
	bit    = instruction{"bit v%d.16b, v%d.16b, v%d.16b", 0x6ea01c00}
	eor    = instruction{"eor v%d.16b, v%d.16b, v%d.16b", 0x6e201c00}
	orr    = instruction{"orr v%d.16b, v%d.16b, v%d.16b", 0x4ea01c00}
	dup    = instruction{"dup v%d.4s, v%d.s[0]", 0x4e040400}
	shl23  = instruction{"shl v%d.4s, v%d.4s, #23", 0x4f375400}
	uabd   = instruction{"uabd v%d.16b, v%d.16b, v%d.16b", 0x6e207400}
	uaddlp = instruction{"uaddlp v%d.8h, v%d.16b", 0x6e202800}
	uadalp = instruction{"uadalp v%d.4s, v%d.8h", 0x6e606800}
	ucvtf  = instruction{"ucvtf v%d.4s, v%d.4s", 0x6e21d800}
	scvtf  = instruction{"scvtf v%d.4s, v%d.4s", 0x4e21d800}
	smlal  = instruction{"smlal v%d.4s, v%d.4h, v%d.4h", 0x0e608000}
	smlal2 = instruction{"smlal2 v%d.4s, v%d.8h, v%d.8h", 0x4e608000}
	fcvtns = instruction{"fcvtns v%d.4s, v%d.4s", 0x4e21a800}
	sqxtn  = instruction{"sqxtn v%d.4h, v%d.4s", 0x0e614800}
	sqxtn2 = instruction{"sqxtn2 v%d.8h, v%d.4s", 0x4e614800}
	sqxtnB = instruction{"sqxtn v%d.8b, v%d.8h", 0x0e214800}
	fadd   = instruction{"fadd v%d.4s, v%d.4s, v%d.4s", 0x4e20d400}
	fsub   = instruction{"fsub v%d.4s, v%d.4s, v%d.4s", 0x4ea0d400}
	fabd   = instruction{"fabd v%d.4s, v%d.4s, v%d.4s", 0x6ea0d400}
	fmul   = instruction{"fmul v%d.4s, v%d.4s, v%d.4s", 0x6e20dc00}
	fdiv   = instruction{"fdiv v%d.4s, v%d.4s, v%d.4s", 0x6e20fc00}
	fmla   = instruction{"fmla v%d.4s, v%d.4s, v%d.4s", 0x4e20cc00}
	fmls   = instruction{"fmls v%d.4s, v%d.4s, v%d.4s", 0x4ea0cc00}
	fmaxnm = instruction{"fmaxnm v%d.4s, v%d.4s, v%d.4s", 0x4e20c400}
	fcmgt  = instruction{"fcmgt v%d.4s, v%d.4s, v%d.4s", 0x6ea0e400}
	fcmeq  = instruction{"fcmeq v%d.4s, v%d.4s, v%d.4s", 0x4e20e400}
	fmaxv  = instruction{"fmaxv s%d, v%d.4s", 0x6e30f800}
	fminv  = instruction{"fminv s%d, v%d.4s", 0x6eb0f800}
	fcvtl  = instruction{"fcvtl v%d.2d, v%d.2s", 0x0e617800}
	fcvtl2 = instruction{"fcvtl2 v%d.2d, v%d.4s", 0x4e617800}
	faddD  = instruction{"fadd v%d.2d, v%d.2d, v%d.2d", 0x4e60d400}
	fmlaD  = instruction{"fmla v%d.2d, v%d.2d, v%d.2d", 0x4e60cc00}
	faddpD = instruction{"faddp d%d, v%d.2d", 0x7e70d800}
)

// The two kinds of register, by number.
type (
	vector  int
	general int
)

// program is the files being written, and the function being written into them.
type program struct {
	text, stubs bytes.Buffer

	signature *gotypes.Signature
	vectors   vector
	generals  general
	labels    int
}

func (p *program) line(format string, operands ...any) {
	fmt.Fprintf(&p.text, "\t"+format+"\n", operands...)
}

// op takes the result first, as Arm does.
func (p *program) op(i instruction, operands ...vector) {
	var named []any
	for position, v := range operands {
		i.encoding |= uint32(v) << []int{0, 5, 16}[position]
		named = append(named, v)
	}
	p.line("WORD $0x%08x // %s", i.encoding, fmt.Sprintf(i.notation, named...))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (p *program) function(name, signature string, body func()) {
	p.signature, p.vectors, p.generals, p.labels = must(gotypes.ParseSignature("func"+signature)), 0, 0, 0
	fmt.Fprintf(&p.stubs, "\n//go:noescape\nfunc %sNEON%s\n", name, signature)
	fmt.Fprintf(&p.text, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-%d\n", name, p.signature.Bytes())
	body()
	p.line("RET")
}

// take returns the first of count adjacent vector registers.
func (p *program) take(count int) vector {
	p.vectors += vector(count)
	if p.vectors > 32 {
		log.Fatal("out of vector registers")
	}
	return p.vectors - vector(count)
}

// general returns a new register. R0 is left for brief uses.
func (p *program) general() general {
	if p.generals++; p.generals > 17 {
		log.Fatal("out of general registers")
	}
	return p.generals
}

func address(c gotypes.Component) string { return must(c.Resolve()).Addr.Asm() }

func (p *program) param(name string) gotypes.Component { return p.signature.Params().Lookup(name) }

func (p *program) result(i int) string { return address(p.signature.Results().At(i)) }

func (p *program) load(c gotypes.Component) general {
	r := p.general()
	p.line("MOVD %s, R%d", address(c), r)
	return r
}

func (p *program) base(name string) general { return p.load(p.param(name).Base()) }

func (p *program) length(name string) general { return p.load(p.param(name).Len()) }

// fetch loads the word at an offset from a register.
func (p *program) fetch(from general, offset int) general {
	r := p.general()
	p.line("MOVD %d(R%d), R%d", offset, from, r)
	return r
}

func (p *program) clone(from general) general {
	r := p.general()
	p.line("MOVD R%d, R%d", from, r)
	return r
}

// argument returns a vector with a float32 parameter in every lane.
func (p *program) argument(name string) vector {
	v := p.take(1)
	p.line("FMOVS %s, F%d", address(p.param(name)), v)
	p.op(dup, v, v)
	return v
}

func (p *program) bits(value uint32) vector {
	v := p.take(1)
	p.line("MOVD $%#x, R0", value)
	p.line("VDUP R0, V%d.S4", v)
	return v
}

func (p *program) constant(value float32) vector { return p.bits(math.Float32bits(value)) }

func (p *program) zeros(count int) vector {
	first := p.take(count)
	for v := first; v < p.vectors; v++ {
		p.op(eor, v, v, v)
	}
	return first
}

// move loads (VLD1) or stores (VST1) count vectors, and with ".P" steps past them.
func (p *program) move(mnemonic string, at general, first vector, count int) {
	list, memory := fmt.Sprintf("V%d.S4", first), fmt.Sprintf("(R%d)", at)
	for v := range vector(count - 1) {
		list += fmt.Sprintf(", V%d.S4", first+v+1)
	}
	if mnemonic[len(mnemonic)-1] == 'P' {
		memory = fmt.Sprint(16*count, memory)
	}
	if mnemonic[1] == 'L' {
		p.line("%s %s, [%s]", mnemonic, memory, list)
	} else {
		p.line("%s [%s], %s", mnemonic, list, memory)
	}
}

// next loads count new vectors and steps past them.
func (p *program) next(at general, count int) vector {
	first := p.take(count)
	p.move("VLD1.P", at, first, count)
	return first
}

// loop runs body while it counts a register down to 0, and at least once.
func (p *program) loop(left general, stride int, body func()) {
	p.labels++
	label := fmt.Sprint("loop", p.labels)
	fmt.Fprintf(&p.text, "%s:\n", label)
	body()
	p.line("SUBS $%d, R%d", stride, left)
	p.line("BGT %s", label)
}
