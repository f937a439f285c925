views: 1
content: {width: 4, depth: 2}
bottleneck: 12
bottleneck_noise: 0.5
speaker_width: 4
speaker_noise: 0.15
trunk: {width: 4, depth: 2}
pitch_denoiser: {width: 4, depth: 2}
mel_denoiser: {width: 4, depth: 2}
emotions: [ang, hap, sad]
perceptual_weight: 0
pool: 64
schedule: {steps: 10, batch: 4, crop_seconds: 0.4, learning_rate: 0.01}
