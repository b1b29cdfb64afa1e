package guard

import (
	"crypto/tls"
	"math"
	"runtime"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/keepalive"

	"github.com/svmtree/svmtree/internal/admission"
)

const (
	// streamWindow is all that a client can make the server buffer for a call
	// before its message is admitted; the window then opens to the whole
	// message. Fixed windows also spare each call gRPC's bandwidth probes.
	streamWindow     = 256 << 10
	connectionWindow = 16 << 20
	socketBuffer     = 128 << 10
	headerBytes      = 32 << 10
	handshakeTime    = 10 * time.Second
)

func transportOptions(limits admission.Limits, identity *tls.Config) []grpc.ServerOption {
	security := insecure.NewCredentials()
	if identity != nil {
		security = credentials.NewTLS(identity)
	}
	return []grpc.ServerOption{
		grpc.Creds(connectionKeeper{security}),
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2("proto")}),
		grpc.MaxRecvMsgSize(int(min(limits.MessageBytes, math.MaxInt32))),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.ReadBufferSize(socketBuffer),
		grpc.WriteBufferSize(socketBuffer),
		grpc.MaxHeaderListSize(headerBytes),
		// Workers keep their grown stacks from call to call.
		grpc.NumStreamWorkers(uint32(16 * runtime.GOMAXPROCS(0))),
		// Well above the limits, so that one connection's excess calls are
		// refused rather than left queued in front of its health checks.
		grpc.MaxConcurrentStreams(uint32(min(16*(limits.Calls+limits.Streams), 1<<30))),
		grpc.ConnectionTimeout(handshakeTime),
		// A peer that vanished gives up its calls within a minute and a half.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: 30 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
}
