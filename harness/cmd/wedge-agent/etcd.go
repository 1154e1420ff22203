//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// An etcdAlarm is both a request to etcd's JSON gateway and an entry of its answer.
type etcdAlarm struct {
	Action   string `json:"action,omitempty"`
	MemberID string `json:"memberID,omitempty"`
	Alarm    string `json:"alarm,omitempty"`
}

// etcdAlarmsCommand stands in for `etcdctl alarm`, which a node lacks.
func etcdAlarmsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "etcd-alarms", Short: "Print the alarms of this node's etcd", Args: cobra.NoArgs}
	disarm := cmd.Flags().Bool("disarm", false, "clear them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := etcdClient()
		if err != nil {
			return err
		}
		alarms, err := askEtcd(cmd.Context(), client, etcdAlarm{Action: "GET"})
		for _, alarm := range alarms {
			fmt.Println(alarm.Alarm)
			if *disarm {
				alarm.Action = "DEACTIVATE"
				_, failure := askEtcd(cmd.Context(), client, alarm)
				err = errors.Join(err, failure)
			}
		}
		return err
	}
	return cmd
}

func etcdClient() (*http.Client, error) {
	const pki = "/etc/kubernetes/pki/etcd/"
	certificate, certificateErr := tls.LoadX509KeyPair(pki+"healthcheck-client.crt", pki+"healthcheck-client.key")
	authority, authorityErr := os.ReadFile(pki + "ca.crt")
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}, Timeout: 10 * time.Second}, errors.Join(certificateErr, authorityErr)
}

func askEtcd(ctx context.Context, client *http.Client, question etcdAlarm) ([]etcdAlarm, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://127.0.0.1:2379/v3/maintenance/alarm", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("etcd answered %s", response.Status)
	}
	var answer struct {
		Alarms []etcdAlarm `json:"alarms"`
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Alarms, err
}
