package kubetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"      //nolint:staticcheck // as client-go's exec speaks it
	"k8s.io/apimachinery/pkg/util/httpstream/spdy" //nolint:staticcheck // likewise
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

func (s *Server) exec(w http.ResponseWriter, r *http.Request, node string) {
	if _, err := httpstream.Handshake(r, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return
	}
	query := r.URL.Query()
	// The client opens one for errors, one for each output, and perhaps one for input.
	wanted := 3 + len(query["stdin"])
	opened := make(chan httpstream.Stream, wanted)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			opened <- stream
		}()
		return nil
	})
	if connection == nil {
		return
	}
	streams := map[string]httpstream.Stream{}
	for len(streams) < wanted {
		select {
		case stream := <-opened:
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-connection.CloseChan():
			return
		}
	}
	output, status := s.Exec(node, query["command"])
	fmt.Fprint(streams[corev1.StreamTypeStdout], output)
	if status != 0 {
		cause := metav1.StatusCause{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(status)}
		failure := metav1.Status{Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{cause}}}
		_ = json.NewEncoder(streams[corev1.StreamTypeError]).Encode(failure) // the client may have gone
	}
	for _, stream := range streams {
		stream.Close()
	}
	<-connection.CloseChan()
}
