package wire

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/svmtree/svmtree/internal/problem"
	svmtreev1 "github.com/svmtree/svmtree/proto/svmtree/v1"
)

var kindCodes = map[problem.Kind]codes.Code{
	problem.Invalid:     codes.InvalidArgument,
	problem.NotFound:    codes.NotFound,
	problem.Conflict:    codes.FailedPrecondition,
	problem.Limit:       codes.ResourceExhausted,
	problem.Unavailable: codes.Unavailable,
	problem.Corrupt:     codes.DataLoss,
}

// Code returns the gRPC status code of an error.
func Code(err error) codes.Code {
	if code, ok := kindCodes[problem.KindOf(err)]; ok {
		return code
	}
	if code := status.FromContextError(err).Code(); code != codes.Unknown {
		return code
	}
	return codes.Internal
}

// maxMessage bounds an error's characters: it may quote the data, and travels
// in a header.
const maxMessage = 2000

// Failure puts an error in the form that is stored with a job.
func Failure(err error) *svmtreev1.JobError {
	parts, room := problem.PartsOf(err), maxMessage
	detail := detailOf(parts.Named())
	var message strings.Builder
	for _, part := range parts {
		text, _, stack := strings.Cut(part.Text, "\ngoroutine ") // a panic's stack is for the log
		part.Text = valid(text, room)
		detail.Parts = append(detail.Parts, detailOf(part))
		message.WriteString(part.Text)
		if room -= len(part.Text); stack || room <= 0 {
			break
		}
	}
	if parts.Named() == (problem.Part{}) {
		detail = nil
	}
	return &svmtreev1.JobError{Code: int32(Code(err)), Message: message.String(), Problem: detail}
}

func detailOf(p problem.Part) *svmtreev1.Problem {
	return &svmtreev1.Problem{Text: p.Text, Row: int64(p.Row), HeldOut: p.HeldOut, Column: valid(p.Column, 256), Option: p.Option}
}

func valid(text string, most int) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.*s", most, text), "\uFFFD")
}

// Status is the status of a call that fails with err.
func Status(err error) *status.Status {
	if known, ok := status.FromError(err); ok {
		return known
	}
	return FailureStatus(Failure(err))
}

// FailureStatus is the status of a call that waited for a job that failed.
func FailureStatus(failure *svmtreev1.JobError) *status.Status {
	plain := status.New(codes.Code(failure.GetCode()), failure.GetMessage())
	if failure.GetProblem() != nil {
		if detailed, err := plain.WithDetails(failure.GetProblem()); err == nil {
			return detailed
		}
	}
	return plain
}

// CallError is the error of a gRPC call.
type CallError interface {
	error
	GRPCStatus() *status.Status
}

// Received gives a call's error back the parts that its status carries.
func Received(err error) error {
	call, ok := errors.AsType[CallError](err)
	if !ok {
		return err
	}
	before, after, unread := strings.Cut(err.Error(), call.Error())
	for _, detail := range call.GRPCStatus().Details() {
		if detail, ok := detail.(*svmtreev1.Problem); ok && unread {
			parts := problem.Parts{{Text: before}}
			for _, p := range detail.GetParts() {
				parts = append(parts, problem.Part{Text: p.GetText(), Row: int(p.GetRow()), HeldOut: p.GetHeldOut(), Column: p.GetColumn(), Option: p.GetOption()})
			}
			return &problem.Error{Parts: append(parts, problem.Part{Text: after}), Cause: err}
		}
	}
	return err
}
