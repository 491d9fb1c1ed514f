# Alerts on judder's metrics. The thresholds are starting points.
groups:
  - name: judder
    rules:
      - alert: JudderLateFrames
        # A share of a handful of frames says little, hence the floor.
        expr: |
          sum without (cause) (increase(judder_late_frames_total[5m])) / increase(judder_timed_frames_total[5m]) > 0.01
          and sum without (cause) (increase(judder_late_frames_total[5m])) >= 10
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the frames of {{ $labels.program }} on {{ $labels.instance }} were late"
          description: judder_late_frames_total has the kinds of cause, and `judder top` on that machine the functions.

      - alert: JudderFreezes
        expr: sum without (cause) (increase(judder_freezes_total[1h])) + increase(judder_gaps_total[1h]) >= 3
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.program }} on {{ $labels.instance }} froze {{ $value | printf "%.0f" }} times in an hour'

      - alert: JudderHang
        expr: judder_hang_seconds > 10 and judder_recording == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }} on {{ $labels.instance }} has shown no frame for {{ $value | humanizeDuration }}"
          description: "`judder report --stalls` on that machine shows what each thread is doing."

      - alert: JudderDown
        expr: up{job="judder"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "judder does not answer at {{ $labels.instance }}"

      - alert: JudderStale
        # A file stays behind when its recorder ends or is killed.
        expr: time() - judder_update_time_seconds > 120
        labels:
          severity: critical
        annotations:
          summary: "The figures of {{ $labels.program }} on {{ $labels.instance }} are {{ $value | humanizeDuration }} old"

      - alert: JudderMissesPresents
        expr: increase(judder_losses_total{kind=~"presents|processes|streams"}[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "judder's counts of {{ $labels.program }} on {{ $labels.instance }} are incomplete: it lost {{ $labels.kind }}"
